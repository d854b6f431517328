/* Minimises |y - Xb|^2 by Householder QR.
 * X'X is never formed, so standard errors stay accurate on ill-conditioned columns. */
#include "core/stats/term_fit.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

#include "core/math/distributions.h"
#include "core/math/kernels.h"
#include "core/math/qr.h"

/* A term is collinear if earlier ones explain all but this share of its norm. */
static const double COLLINEAR = 1e-11;

/* Below this share, a term's part in a relation is rounding error. */
static const double NEGLIGIBLE = 1e-7;

status term_fit_start(ctx *cx, const term_list *t, size_t count, arena *keep, term_fit *out) {
    *out = (term_fit){.terms = t, .rank = count, .dispersion = 1, .freedom = INFINITY};
    out->kept = TRY_RAW(cx, keep, uint32_t, count);
    out->coef = TRY_NEW(cx, keep, double, count);
    out->factor = TRY_RAW(cx, keep, double, (count + 1) * (count + 1));
    out->relations = TRY_NEW(cx, keep, double *, t->count);
    out->critical = t_critical(1 - t->options->confidence, INFINITY);
    for (uint32_t j = 0; j < count; j++)
        out->kept[j] = j;
    return OK;
}

status term_fit_restart(ctx *cx, const term_fit *from, arena *keep, term_fit *out) {
    TRY(term_fit_start(cx, from->terms, from->rank, keep, out));
    copy_bytes(out->kept, from->kept, from->rank * sizeof *out->kept);
    return OK;
}

typedef struct {
    const term_fit *fit;
    fit_rows rows;
} weighted_terms;

/* The kept terms, and then the response. */
static void read_rows(const void *argument, size_t first, size_t count, double *out) {
    _Static_assert((int)QR_BLOCK_ROWS <= TERM_BLOCK, "term_read takes a block of rows at a time");
    const weighted_terms *w = argument;
    for (size_t k = 0; k < w->fit->rank; k++, out += count) {
        term_read(w->fit->terms, w->fit->kept[k], first, count, out);
        if (w->rows.scales)
            kernels()->multiply(out, out, w->rows.scales + first, count);
    }
    memcpy(out, w->rows.response + first, count * sizeof *out);
}

static status reduce(ctx *cx, term_fit *f, fit_rows rows) {
    size_t size = f->stride = f->rank + 1;
    TRY(qr_of_rows(cx, &(streamed_matrix){f->terms->rows.count, size, read_rows, &(weighted_terms){f, rows}},
                   f->factor));
    f->rotated = f->factor + f->rank * size;
    for (size_t i = 0; i < size * size; i++)
        if (!isfinite(f->factor[i]))
            return fail(cx, E_NUMERIC, "The regression overflowed; rescale its largest columns.");
    return OK;
}

static double norm_of(const double *values, size_t count) {
    return cblas_dnrm2((int)count, values, 1);
}

static void solve_triangle(const term_fit *f, size_t count, CBLAS_TRANSPOSE transpose, double *vector) {
    if (count)
        cblas_dtrsv(CblasColMajor, CblasUpper, transpose, CblasNonUnit, (int)count, f->factor, (int)f->stride,
                    vector, 1);
}

/* The sizes of the factor's columns, by term. */
typedef struct {
    double *norms;
    double *noise; /* the rounding error in the stored values, which centring does not remove */
} term_sizes;

static status measure_terms(ctx *cx, const term_fit *f, arena *keep, term_sizes *out) {
    out->norms = TRY_NEW(cx, keep, double, f->terms->count);
    out->noise = TRY_NEW(cx, keep, double, f->terms->count);
    for (size_t k = 0; k < f->rank; k++) {
        size_t j = f->kept[k];
        out->norms[j] = norm_of(f->factor + k * f->stride, k + 1);
        out->noise[j] = 8 * DBL_EPSILON * hypot(out->norms[j], f->terms->items[j].mean * f->factor[0]);
    }
    return OK;
}

/* Regresses column k of the factor on the `rank` kept before it. If nothing is left, records how. */
static status find_relation(ctx *cx, term_fit *f, const term_sizes *sizes, size_t k, size_t rank,
                            arena *keep) {
    const double *values = f->factor + k * f->stride;
    size_t j = f->kept[k];
    double *parts = copy_bytes(f->coef, values, rank * sizeof *values), noise = sizes->noise[j];
    solve_triangle(f, rank, CblasNoTrans, parts);
    for (size_t i = 0; i < rank; i++)
        noise += fabs(parts[i]) * sizes->noise[f->kept[i]];
    if (norm_of(values + rank, k + 1 - rank) > fmax(COLLINEAR * sizes->norms[j], noise))
        return OK;
    double *relation = f->relations[j] = TRY_NEW(cx, keep, double, f->terms->count);
    relation[j] = -1;
    for (size_t i = 0; i < rank; i++)
        if (fabs(parts[i]) * sizes->norms[f->kept[i]] > fmax(NEGLIGIBLE * sizes->norms[j], noise))
            relation[f->kept[i]] = parts[i];
    return OK;
}

/* Makes column k the factor's column `rank`, reflecting away what dropped terms left below its diagonal. */
static void close_up(term_fit *f, size_t k, size_t rank, double *scratch) {
    double *values = f->factor + k * f->stride, *below = values + rank, scale;
    int length = (int)(k + 1 - rank);
    LAPACKE_dlarfg_work(length, below, below + 1, 1, &scale);
    double diagonal = below[0];
    below[0] = 1;
    LAPACKE_dlarfx_work(LAPACK_COL_MAJOR, 'L', length, (int)(f->stride - k - 1), below, scale,
                        below + f->stride, (int)f->stride, scratch);
    below[0] = diagonal;
    memcpy(f->factor + rank * f->stride, values, (rank + 1) * sizeof *values);
    f->kept[rank] = f->kept[k];
}

static status drop_collinear(ctx *cx, term_fit *f, arena *keep) {
    SCRATCH(tmp, cx);
    term_sizes sizes;
    TRY(measure_terms(cx, f, tmp, &sizes));
    double *scratch = TRY_RAW(cx, tmp, double, f->stride);
    size_t rank = 0;
    for (size_t k = 0; k < f->rank; k++) {
        TRY(ctx_poll(cx));
        TRY(find_relation(cx, f, &sizes, k, rank, keep));
        if (f->relations[f->kept[k]])
            continue;
        if (rank < k)
            close_up(f, k, rank, scratch);
        rank++;
    }
    f->rank = rank;
    return OK;
}

status term_fit_solve(ctx *cx, term_fit *f, fit_rows rows, arena *keep) {
    TRY(reduce(cx, f, rows));
    if (rows.drop_collinear)
        TRY(drop_collinear(cx, f, keep));
    copy_bytes(f->coef, f->rotated, f->rank * sizeof *f->coef);
    solve_triangle(f, f->rank, CblasNoTrans, f->coef);
    f->residual_norm = norm_of(f->rotated + f->rank, f->stride - f->rank);
    return OK;
}

static size_t kept_before(const term_fit *f, size_t end) {
    size_t count = 0;
    while (count < f->rank && f->kept[count] < end)
        count++;
    return count;
}

/* Had only the terms before `end` taken part. */
static double residual_norm_before(const term_fit *f, size_t end) {
    size_t count = kept_before(f, end);
    return norm_of(f->rotated + count, f->stride - count);
}

status term_fit_ols(ctx *cx, const term_list *t, size_t count, const double *by_table_row, arena *keep,
                    term_fit *out) {
    SCRATCH(tmp, cx);
    double *response = TRY_RAW(cx, tmp, double, t->rows.count);
    value_summary y = kernels()->summarize(by_table_row, t->rows.index, t->rows.count);
    double mean = y.min < y.max ? y.sum / (double)y.count : y.min;
    rows_gather(t->rows, by_table_row, NAN, mean, response);
    TRY(term_fit_start(cx, t, count, keep, out));
    TRY(term_fit_solve(cx, out, (fit_rows){.response = response, .drop_collinear = true}, keep));
    out->coef[0] += mean;
    out->freedom = (double)(t->rows.count - out->rank);
    out->dispersion = out->residual_norm / sqrt(out->freedom);
    out->critical = t_critical(1 - t->options->confidence, out->freedom);
    term_fit_warn_collinear(cx, out);
    if (out->residual_norm <= COLLINEAR * residual_norm_before(out, 1))
        ctx_warn(cx, "perfect_fit",
                 "The response is constant or is fitted exactly, so the standard errors and p-values "
                 "reflect only rounding. Check for a predictor that was computed from it.");
    return OK;
}

bool term_fit_confounds(const term_fit *f, const double *weights) {
    for (size_t j = 0; j < f->terms->count; j++) {
        double sum = 0, size = 0;
        for (size_t k = 0; f->relations[j] && k <= j; k++) {
            sum += f->relations[j][k] * weights[k];
            size += fabs(f->relations[j][k] * weights[k]);
        }
        if (fabs(sum) > NEGLIGIBLE * size)
            return true;
    }
    return false;
}

void term_fit_warn_collinear(ctx *cx, const term_fit *f) {
    const term_list *t = f->terms;
    for (size_t j = 0; j < t->count; j++) {
        if (!f->relations[j])
            continue;
        name_list others = {0};
        for (size_t k = 1; k < j; k++)
            if (f->relations[j][k] != 0)
                name_list_add(&others, t->items[k].name);
        ctx_warn(cx, "collinear",
                 "\"%.80s\" is collinear with %s, so it has no estimate, and the other terms are those of "
                 "the model without it.",
                 t->items[j].name, others.count ? name_list_text(&others) : "the intercept (it is constant)");
    }
}

estimate term_fit_combine(const term_fit *f, double *weights) {
    for (size_t k = 0; k < f->rank; k++)
        weights[k] = weights[f->kept[k]];
    double coef = kernels()->dot(weights, f->coef, f->rank);
    solve_triangle(f, f->rank, CblasTrans, weights);
    return (estimate){coef, f->dispersion * norm_of(weights, f->rank)};
}

estimate term_fit_estimate(const term_fit *f, size_t j) {
    if (f->relations[j])
        return (estimate){NAN, NAN};
    double weights[MAX_TERMS];
    term_contrast(f->terms, j, weights);
    return term_fit_combine(f, weights);
}

cJSON *estimate_to_json(const term_fit *f, const char *name, estimate e) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "name", name);
    json_set_number(json, "coef", e.coef);
    json_set_number(json, "std_error", e.std_error);
    json_set_number(json, "statistic", e.coef / e.std_error);
    json_set_number(json, "p_value", t_two_sided(e.coef / e.std_error, f->freedom));
    json_set_number(json, "ci_low", e.coef - f->critical * e.std_error);
    json_set_number(json, "ci_high", e.coef + f->critical * e.std_error);
    return json;
}

cJSON *term_to_json(const term_fit *f, size_t j) {
    return estimate_to_json(f, f->terms->items[j].name, term_fit_estimate(f, j));
}

f_test term_fit_test(const term_fit *f, size_t first) {
    size_t before = kept_before(f, first);
    f_test test = {.freedom = f->rank - before};
    double gained = norm_of(f->rotated + before, test.freedom);
    test.f = pow(gained / f->dispersion, 2) / (double)test.freedom;
    test.p_value = f_upper_tail(test.f, (double)test.freedom, f->freedom);
    test.r2_change = pow(gained / residual_norm_before(f, 1), 2);
    return test;
}

void likelihood_describe(const term_fit *f, double log_likelihood, cJSON *into) {
    size_t rows = f->terms->rows.count;
    json_set_count(into, "df_model", f->rank - 1);
    json_set_count(into, "df_residual", rows - f->rank);
    json_set_number(into, "log_likelihood", log_likelihood);
    json_set_number(into, "aic", 2 * (double)f->rank - 2 * log_likelihood);
    json_set_number(into, "bic", log((double)rows) * (double)f->rank - 2 * log_likelihood);
}

void term_fit_describe(const term_fit *f, cJSON *into) {
    cJSON *terms = json_set(into, "terms", cJSON_CreateArray());
    for (size_t j = 0; j < f->terms->count; j++)
        json_append(terms, term_to_json(f, j));
    double rows = (double)f->terms->rows.count;
    f_test overall = term_fit_test(f, 1);
    json_set_number(into, "r2", overall.r2_change);
    json_set_number(into, "adj_r2", 1 - (1 - overall.r2_change) * (rows - 1) / f->freedom);
    json_set_number(into, "f", overall.f);
    json_set_number(into, "f_p_value", overall.p_value);
    json_set_number(into, "residual_std_error", f->dispersion);
    likelihood_describe(f, -rows * (log(f->residual_norm) + (log(2 * M_PI / rows) + 1) / 2), into);
}
