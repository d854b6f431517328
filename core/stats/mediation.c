/* How much of x's effect on y passes through a mediator: the three regressions of Baron and Kenny (1986),
 * Sobel's test (1982), and a percentile bootstrap of the indirect effect (Preacher and Hayes, 2004). */
#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/distributions.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"
#include "core/pipeline/job_kind.h"
#include "core/stats/effect.h"

enum { MAX_RESAMPLES = 1000000, RESAMPLES_A_TASK = 16 };

typedef struct {
    effect_options effect;
    const char *mediator;
    size_t n_resamples, random_state;
} mediation_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("mediation")},
    {GROUP(mediation_options, effect, effect_params)},
    {TEXT(mediation_options, mediator), .required = true,
     .doc = "What x may act through: a number, or a category of two levels."},
    {WHOLE(mediation_options, n_resamples, 5000), .range = BETWEEN(0, MAX_RESAMPLES),
     .doc = "How many bootstrap samples to draw; 0 skips the bootstrap."},
    {WHOLE(mediation_options, random_state, 0), .range = BETWEEN(0, UINT32_MAX),
     .doc = "The seed of the bootstrap."},
    {0},
};

typedef struct {
    mediation_options options;
    effect effect;
} mediation;

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    mediation *m = *plan = TRY_NEW(cx, keep, mediation, 1);
    TRY(params_parse(cx, specs, request, keep, &m->options));
    TRY(effect_build(cx, &m->options.effect, data.data, MEDIATOR, m->options.mediator, keep, &m->effect));
    return terms_check_rows(cx, &m->effect.terms);
}

/* The centred columns are the intercept, the covariates, x, the mediator and y, so that one elimination of
 * their cross-products gives both a and b. */
typedef struct {
    const mediation_options *options;
    const ctx *job; /* for its progress */
    size_t rows, width;
    double *columns;
    double *indirect; /* for each resample; NaN where x or the mediator does not vary */
} bootstrap;

static status gather_columns(ctx *cx, const effect *e, const term_fit *full, arena *keep, bootstrap *b) {
    b->rows = e->terms.rows.count;
    b->width = full->rank + 1;
    b->columns = TRY_RAW(cx, keep, double, size_product(b->rows, b->width));
    for (size_t k = 0; k < full->rank; k++) {
        size_t place = k == 1 ? full->rank - 2 : k == 0 || k == full->rank - 1 ? k : k - 1;
        for (size_t first = 0; first < b->rows; first += TERM_BLOCK)
            term_read(&e->terms, full->kept[k], first, MIN(TERM_BLOCK, b->rows - first),
                      b->columns + place * b->rows + first);
    }
    rows_gather(e->terms.rows, e->y->values, NAN, full->coef[0], b->columns + full->rank * b->rows);
    return OK;
}

/* Fills the upper triangle of `sums`, row by row, counting each row as often as it was drawn. */
static status sum_products(ctx *cx, const bootstrap *b, const uint8_t *draws, double *sums) {
    double counts[TERM_BLOCK], weighted[TERM_BLOCK];
    const double *columns[MAX_TERMS + 1];
    memset(sums, 0, b->width * b->width * sizeof *sums);
    for (size_t first = 0; first < b->rows; first += TERM_BLOCK) {
        TRY(ctx_poll(cx));
        size_t count = MIN(TERM_BLOCK, b->rows - first);
        for (size_t i = 0; i < count; i++)
            counts[i] = draws[first + i];
        for (size_t j = b->width; j-- > 0;) {
            columns[j] = b->columns + j * b->rows + first;
            kernels()->multiply(weighted, columns[j], counts, count);
            kernels()->dot_columns(sums + j * (b->width + 1), columns + j, b->width - j, weighted, count);
        }
    }
    return OK;
}

/* A resample may lose a rare level; a covariate that is then collinear is passed over. */
static double indirect_effect(size_t width, double *sums, double *sizes) {
    for (size_t j = 0; j < width; j++)
        sizes[j] = sums[j * (width + 1)];
    double product = 1;
    for (size_t j = 0; j + 1 < width; j++) {
        const double *row = sums + j * width;
        bool varies = row[j] > 1e-12 * sizes[j];
        if (j + 3 >= width)
            product *= varies ? row[j + 1] / row[j] : NAN;
        for (size_t k = j + 1; varies && k < width; k++)
            kernels()->add_scaled(sums + k * (width + 1), -row[k] / row[j], row + k, width - k);
    }
    return product;
}

static status resample(ctx *cx, void *argument, size_t first, size_t end) {
    const bootstrap *b = argument;
    SCRATCH(tmp, cx);
    size_t rows = b->rows;
    uint8_t *draws = TRY_RAW(cx, tmp, uint8_t, rows); /* 256 draws of one row has a chance below 1e-500 */
    double *sums = TRY_RAW(cx, tmp, double, (b->width + 1) * b->width);
    for (size_t s = first; s < end; s++) {
        rng random = rng_stream(b->options->random_state, s);
        memset(draws, 0, rows);
        for (size_t i = 0; i < rows; i++)
            draws[rng_below(&random, rows)]++;
        TRY(sum_products(cx, b, draws, sums));
        b->indirect[s] = indirect_effect(b->width, sums, sums + b->width * b->width);
    }
    ctx_progress(b->job, (double)end / (double)b->options->n_resamples);
    return OK;
}

static status describe_bootstrap(ctx *cx, const mediation *m, const term_fit *full, cJSON *into) {
    SCRATCH(tmp, cx);
    size_t wanted = m->options.n_resamples;
    bootstrap b = {&m->options, cx, .indirect = TRY_RAW(cx, tmp, double, wanted)};
    if (wanted)
        TRY(gather_columns(cx, &m->effect, full, tmp, &b));
    TRY(parallel_ranges(cx, wanted, RESAMPLES_A_TASK, resample, &b));
    size_t usable = drop_missing(b.indirect, wanted);
    if (usable < wanted)
        ctx_warn(cx, "resamples_left_out",
                 "In %zu of %zu bootstrap samples x or the mediator did not vary, so they were left out.",
                 wanted - usable, wanted);
    double tail = (1 - m->options.effect.inference.confidence) / 2;
    json_set_number(into, "ci_low", quantile_of(b.indirect, usable, tail));
    json_set_number(into, "ci_high", quantile_of(b.indirect, usable, 1 - tail));
    json_set_count(into, "n_resamples", usable);
    json_set_count(into, "random_state", m->options.random_state);
    return OK;
}

typedef struct {
    term_fit mediator, total, full;
} regressions;

static status fit_regressions(ctx *cx, const effect *e, arena *keep, regressions *out) {
    const term_list *t = &e->terms;
    const term *mediator = &t->items[e->third->first];
    TRY(term_fit_ols(cx, t, t->count, e->y->values, keep, &out->full));
    TRY(effect_require(cx, &out->full, e->x));
    TRY(effect_require(cx, &out->full, e->third));
    TRY(term_fit_ols(cx, t, t->count - 1, e->y->values, keep, &out->total));
    if (mediator->kind == TERM_NUMBER)
        return term_fit_ols(cx, t, t->count - 1, mediator->values, keep, &out->mediator);
    double *coded = TRY_NEW(cx, keep, double, t->data->rows);
    for (size_t i = 0; i < t->rows.count; i++)
        coded[row_at(t->rows, i)] = term_at_level(mediator, mediator->values[row_at(t->rows, i)]);
    return term_fit_ols(cx, t, t->count - 1, coded, keep, &out->mediator);
}

static void describe_paths(const effect *e, const regressions *r, cJSON *into) {
    size_t x = e->x->first, mediator = e->third->first;
    json_set(into, "a", term_to_json(&r->mediator, x));
    json_set(into, "b", term_to_json(&r->full, mediator));
    json_set(into, "c", term_to_json(&r->total, x));
    json_set(into, "c_prime", term_to_json(&r->full, x));
    estimate a = term_fit_estimate(&r->mediator, x), b = term_fit_estimate(&r->full, mediator);
    double indirect = a.coef * b.coef, std_error = hypot(b.coef * a.std_error, a.coef * b.std_error);
    json_set_number(into, "indirect", indirect);
    json_set_number(into, "proportion_mediated", indirect / term_fit_estimate(&r->total, x).coef);
    cJSON *sobel = json_set(into, "sobel", cJSON_CreateObject());
    json_set_number(sobel, "std_error", std_error);
    json_set_number(sobel, "z", indirect / std_error);
    json_set_number(sobel, "p_value", t_two_sided(indirect / std_error, INFINITY));
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const mediation *m = plan;
    SCRATCH(tmp, cx);
    regressions r;
    ctx fitting = ctx_stage(cx, 0, 0.01);
    TRY(ctx_adopt(cx, &fitting, fit_regressions(&fitting, &m->effect, tmp, &r)));
    cJSON *result = analysis_start_result("mediation", m->options.effect.inference.dataset, out);
    effect_describe(&m->effect, result);
    describe_paths(&m->effect, &r, result);
    TRY(describe_bootstrap(cx, m, &r.full, json_set(result, "bootstrap", cJSON_CreateObject())));
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind mediation_analysis = {
    .name = "mediation",
    .summary = "How much of x's effect on y passes through a mediator.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
