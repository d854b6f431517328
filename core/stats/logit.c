/* Minimises the sum of log(1 + exp(-s x . b)) by iteratively reweighted least squares (McCullagh and
 * Nelder, Generalized Linear Models, 1989).
 *
 * Where some rows can be predicted perfectly, the minimum is at infinity (Albert and Anderson, 1984). Those
 * rows are set aside, and the terms that the other rows still determine get their limiting values
 * (Geyer, Electronic Journal of Statistics 3, 2009). */
#include "core/stats/logit.h"

#include "core/base/pool.h"
#include "core/math/distributions.h"
#include "core/math/kernels.h"
#include "core/stats/term_fit.h"

enum { MOST_ITERATIONS = 200, MOST_HALVINGS = 40, ROWS_PER_TASK = 16 * TERM_BLOCK };

/* Thresholds for the Newton decrement. Below the first the loss has stopped falling, and below the second the
 * coefficients have stopped changing. */
static const double FLAT_DECREMENT = 1e-8, CONVERGED_DECREMENT = 1e-18;

/* Once the loss is flat, a row counts as separated if its margin is above the first of these and a step still
 * widens it by the second. */
static const double CERTAIN_MARGIN = 12, MARGIN_GROWTH = 1e-3;

typedef struct {
    const term_list *terms;
    const double *signs;
    size_t rows, separated;
    term_fit fit;
    double *coef;  /* of the fit's kept terms; its own `coef` is the Newton step */
    double length; /* the share of the step that is being tried */
    /* By row. A margin is sign times log-odds, and is infinite for a row that was set aside. */
    double *margins, *moves, *scales, *response;
    double *losses; /* by chunk */
    double loss;
} logit;

/* The square root of each row's weight, and its Pearson residual. */
static status weigh_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const logit *l = argument;
    for (size_t i = first; i < end; i++)
        l->response[i] = -MIN(MAX(l->margins[i], -600), 600) / 2;
    kernels()->exp(l->response + first, end - first);
    for (size_t i = first; i < end; i++) {
        double root = isinf(l->margins[i]) ? 0 : l->response[i];
        l->scales[i] = root / (1 + root * root);
        l->response[i] = l->signs[i] * root;
    }
    return OK;
}

static status move_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const logit *l = argument;
    double values[TERM_BLOCK];
    for (; first < end; first += TERM_BLOCK) {
        size_t count = MIN(TERM_BLOCK, end - first);
        double *moves = memset(l->moves + first, 0, count * sizeof *moves);
        for (size_t k = 0; k < l->fit.rank; k++) {
            term_read(l->terms, l->fit.kept[k], first, count, values);
            kernels()->add_scaled(moves, l->fit.coef[k], values, count);
        }
        kernels()->multiply(moves, moves, l->signs + first, count);
    }
    return OK;
}

static status loss_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const logit *l = argument;
    size_t count = end - first;
    double *values = l->response + first, wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double margin = l->margins[first + i] + l->length * l->moves[first + i];
        wrong -= MIN(margin, 0);
        values[i] = -MIN(fabs(margin), 600);
    }
    kernels()->exp(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] += 1;
    kernels()->log(values, count);
    l->losses[first / ROWS_PER_TASK] = wrong + kernels()->summarize(values, NULL, count).sum;
    return OK;
}

static status find_step(ctx *cx, logit *l, double *decrement) {
    TRY(parallel_ranges(cx, l->rows, ROWS_PER_TASK, weigh_chunk, l));
    TRY(term_fit_solve(cx, &l->fit, (fit_rows){l->response, l->scales}, NULL));
    *decrement = kernels()->dot(l->fit.rotated, l->fit.rotated, l->fit.rank);
    return parallel_ranges(cx, l->rows, ROWS_PER_TASK, move_chunk, l);
}

static status take_step(ctx *cx, logit *l) {
    double loss = NAN;
    for (int halvings = 0; halvings < MOST_HALVINGS && !(loss <= l->loss + 1e-12 * (1 + l->loss));
         halvings++) {
        l->length = ldexp(1, -halvings);
        TRY(parallel_ranges(cx, l->rows, ROWS_PER_TASK, loss_chunk, l));
        loss = kernels()->summarize(l->losses, NULL, divide_up(l->rows, ROWS_PER_TASK)).sum;
    }
    if (!isfinite(loss + kernels()->dot(l->moves, l->signs, l->rows)))
        return fail(cx, E_NUMERIC,
                    "The logit fit broke down. Leave out nearly collinear or extreme columns.");
    l->loss = loss;
    kernels()->add_scaled(l->coef, l->length, l->fit.coef, l->fit.rank);
    kernels()->add_scaled(l->margins, l->length, l->moves, l->rows);
    return OK;
}

static bool is_separated(const logit *l, size_t i) {
    return isfinite(l->margins[i]) && l->margins[i] > CERTAIN_MARGIN && l->moves[i] > MARGIN_GROWTH;
}

/* Starts again from zero without the rows whose `scales` are 0. */
static void start_over(logit *l) {
    memset(l->coef, 0, l->terms->count * sizeof *l->coef);
    l->separated = 0;
    for (size_t i = 0; i < l->rows; i++) {
        l->margins[i] = l->scales[i] == 0 ? INFINITY : 0;
        l->separated += l->scales[i] == 0;
    }
    l->loss = M_LN2 * (double)(l->rows - l->separated);
}

/* Rows that run away are separated only if some term is undetermined without them; else they are outliers. */
static status set_aside_separated_rows(ctx *cx, logit *l, arena *keep, bool *found) {
    size_t runaways = 0;
    for (size_t i = 0; i < l->rows; i++) {
        runaways += is_separated(l, i);
        l->scales[i] = isfinite(l->margins[i]) && !is_separated(l, i);
    }
    *found = false;
    if (runaways == 0)
        return OK;
    SCRATCH(tmp, cx);
    term_fit rest;
    TRY(term_fit_restart(cx, &l->fit, tmp, &rest));
    TRY(term_fit_solve(cx, &rest, (fit_rows){l->scales, l->scales, .drop_collinear = true}, tmp));
    if (!(*found = rest.rank < l->fit.rank))
        return OK;
    for (size_t j = 0; j < l->terms->count; j++)
        rest.relations[j] = rest.relations[j] ? rest.relations[j] : l->fit.relations[j];
    arena_absorb(keep, tmp);
    l->fit = rest;
    start_over(l);
    return OK;
}

static bool is_settled(const logit *l, double decrement, double previous) {
    for (size_t i = 0; i < l->rows; i++)
        if (fabs(l->moves[i]) > MARGIN_GROWTH * (1 + fabs(l->margins[i])))
            return false;
    return decrement < CONVERGED_DECREMENT || (previous < FLAT_DECREMENT && decrement > previous / 2);
}

static status maximise(ctx *cx, logit *l, arena *keep, bool *converged) {
    double decrement = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS && !*converged; iteration++) {
        ctx_progress(cx, iteration / (iteration + 3.0));
        ctx quiet = ctx_stage(cx, 0, 0);
        double previous = decrement;
        bool restarted = false;
        TRY(ctx_adopt(cx, &quiet, find_step(&quiet, l, &decrement)));
        if (decrement < FLAT_DECREMENT)
            TRY(ctx_adopt(cx, &quiet, set_aside_separated_rows(&quiet, l, keep, &restarted)));
        if (restarted) {
            decrement = INFINITY;
            continue;
        }
        *converged = is_settled(l, decrement, previous);
        TRY(take_step(cx, l));
    }
    copy_bytes(l->fit.coef, l->coef, l->fit.rank * sizeof *l->coef);
    return OK;
}

static bool separates_alone(const logit *l, size_t j) {
    double values[TERM_BLOCK], low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t first = 0; first < l->rows; first += TERM_BLOCK) {
        size_t count = MIN(TERM_BLOCK, l->rows - first);
        term_read(l->terms, j, first, count, values);
        for (size_t i = 0; i < count; i++) {
            bool side = l->signs[first + i] > 0;
            low[side] = MIN(low[side], values[i]);
            high[side] = MAX(high[side], values[i]);
        }
    }
    return high[0] < low[1] || high[1] < low[0];
}

static void warn_separated(ctx *cx, const logit *l, const bool *unbounded) {
    name_list alone = {0}, together = {0};
    for (size_t j = 1; j < l->terms->count; j++)
        if (unbounded[j])
            name_list_add(separates_alone(l, j) ? &alone : &together, l->terms->items[j].name);
    bool perfect = l->separated == l->rows;
    ctx_warn(cx, "separation",
             "%s separation: the outcome of %zu of %zu rows follows exactly from %s, so %s. Drop or merge "
             "such terms, or train a LogisticRegression, whose penalty keeps them finite.",
             perfect ? "Perfect" : "Quasi-complete", l->separated, l->rows,
             name_list_text(alone.count ? &alone : &together),
             perfect ? "no term has a finite estimate" : "those terms have no finite estimate");
}

static status describe_terms(ctx *cx, const logit *l, const term_fit *whole, cJSON *into) {
    SCRATCH(tmp, cx);
    bool *unbounded = TRY_NEW(cx, tmp, bool, l->terms->count);
    double *weights = TRY_RAW(cx, tmp, double, l->terms->count);
    cJSON *terms = json_set(into, "terms", cJSON_CreateArray());
    for (size_t j = 0; j < l->terms->count; j++) {
        TRY(ctx_poll(cx));
        term_contrast(l->terms, j, weights);
        unbounded[j] = term_fit_confounds(&l->fit, weights);
        estimate e =
            unbounded[j] || whole->relations[j] ? (estimate){NAN, NAN} : term_fit_combine(&l->fit, weights);
        cJSON *json = json_append(terms, estimate_to_json(&l->fit, l->terms->items[j].name, e));
        json_set_number(json, "odds_ratio", exp(e.coef));
        json_set_number(json, "odds_ratio_ci_low", exp(json_number(json, "ci_low")));
        json_set_number(json, "odds_ratio_ci_high", exp(json_number(json, "ci_high")));
    }
    if (l->separated)
        warn_separated(cx, l, unbounded);
    return OK;
}

static void describe_fit(const logit *l, const term_fit *whole, cJSON *into) {
    double rows = (double)l->rows, share = (1 + kernels()->summarize(l->signs, NULL, l->rows).sum / rows) / 2;
    double null_loss = -rows * (share * log(share) + (1 - share) * log1p(-share));
    double ratio = 2 * (null_loss - l->loss);
    json_set_number(into, "pseudo_r2", 1 - l->loss / null_loss);
    json_set_number(into, "likelihood_ratio", ratio);
    json_set_number(into, "likelihood_ratio_p_value", chi_squared_upper_tail(ratio, whole->rank - 1));
    for (const char *const *key = WORDS("r2", "adj_r2", "f"); *key; key++)
        json_set_number(into, *key, NAN);
    likelihood_describe(whole, -l->loss, into);
    json_set_count(into, "separated_rows", l->separated);
}

status logit_table(ctx *cx, const term_list *t, const double *signs, cJSON *into) {
    SCRATCH(tmp, cx);
    term_fit whole;
    ctx first = ctx_stage(cx, 0, 0.1);
    TRY(term_fit_start(cx, t, t->count, tmp, &whole));
    TRY(ctx_adopt(cx, &first,
                  term_fit_solve(&first, &whole, (fit_rows){signs, .drop_collinear = true}, tmp)));
    term_fit_warn_collinear(cx, &whole);

    size_t rows = t->rows.count;
    logit l = {.terms = t, .signs = signs, .rows = rows, .loss = M_LN2 * (double)rows};
    TRY(term_fit_restart(cx, &whole, tmp, &l.fit));
    l.coef = TRY_NEW(cx, tmp, double, t->count);
    l.losses = TRY_RAW(cx, tmp, double, divide_up(rows, ROWS_PER_TASK));
    l.margins = TRY_NEW(cx, tmp, double, 4 * rows);
    l.moves = l.margins + rows;
    l.scales = l.moves + rows;
    l.response = l.scales + rows;
    bool converged = false;
    TRY(maximise(cx, &l, tmp, &converged));
    if (!converged)
        ctx_warn(cx, "not_converged",
                 "The logit fit had not settled after %d steps, so its table is not to be trusted. Leave out "
                 "nearly collinear columns, or those that almost give the outcome away.",
                 MOST_ITERATIONS);
    TRY(describe_terms(cx, &l, &whole, into));
    describe_fit(&l, &whole, into);
    json_set_flag(into, "converged", converged && !l.separated);
    return OK;
}
