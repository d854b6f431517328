/* Quantile regression (Koenker and Bassett, 1978): minimises the mean pinball loss plus alpha |w|_1. */
#include "core/estimators/linear/solvers/interior.h"
#include "core/estimators/linear/solvers/proximal.h"
#include "core/math/sort.h"

typedef struct {
    double quantile, alpha;
    bool fit_intercept;
} quantile_params;

static const param_spec specs[] = {
    {REAL(quantile_params, quantile, 0.5), .range = INSIDE(0, 1), .doc = "The quantile to predict."},
    {REAL(quantile_params, alpha, 1), .range = AT_LEAST(0), .doc = "Strength of the L1 penalty."},
    {FIT_INTERCEPT_PARAM(quantile_params)},
    {INERT("solver", FORM_WORD),
     .words = WORDS("highs", "highs-ds", "highs-ipm", "interior-point", "revised simplex")},
    {INERT("solver_options", FORM_NULL)},
    {0},
};

enum { FIRST_WORKING_SET = 128 };

/* Takes `centre` out of the targets, and finds a scale for errors that outliers do not inflate. */
static status describe_losses(ctx *cx, const quantile_params *p, const samples *s, arena *keep,
                              double *centre, kinked_objective *o) {
    size_t rows = s->x.rows.count;
    double *target = TRY_COPY(cx, keep, double, s->y, rows), total = total_weight(s);
    double *low = TRY_RAW(cx, keep, double, rows), *high = TRY_RAW(cx, keep, double, rows);
    *centre = p->fit_intercept ? quantile_of(target, rows, p->quantile) : 0;
    for (size_t i = 0; i < rows; i++)
        low[i] = fabs(target[i] = s->y[i] - *centre);
    double typical_value = total * quantile_of(low, rows, 0.75);
    for (size_t i = 0; i < rows; i++) {
        low[i] = (p->quantile - 1) * sample_weight(s, i);
        high[i] = p->quantile * sample_weight(s, i);
    }
    *o = (kinked_objective){o->data, target, low, high, {.l1 = fmin(p->alpha * total, 1e100)}, typical_value};
    return OK;
}

static status solve_on_columns(ctx *cx, kinked_objective o, const uint32_t *chosen, size_t count,
                               double *point, double *slopes, solver_report *report) {
    SCRATCH(tmp, cx);
    linear_data part;
    double *solution = TRY_RAW(cx, tmp, double, count);
    TRY(linear_data_select(cx, o.data, chosen, count, tmp, &part));
    TRY(linear_data_pack(cx, tmp, &part));
    memset(point, 0, o.data->size * sizeof *point);
    o.data = &part;
    TRY(interior_minimise(cx, &o, &(stopping_rule){0}, solution, slopes, report));
    for (size_t j = 0; j < count; j++)
        point[chosen[j]] = solution[j];
    return OK;
}

/* With many columns, most stay at zero: it adds those that the last solution shows would help. Early
 * rounds also drop idle ones; later rounds do not, so they must end. */
static status solve(ctx *cx, const kinked_objective *o, double *point, solver_report *report) {
    enum { DROPPING_ROUNDS = 10 };
    const linear_data *d = o->data;
    SCRATCH(tmp, cx);
    uint32_t *chosen = TRY_RAW(cx, tmp, uint32_t, d->size);
    double *slopes = TRY_RAW(cx, tmp, double, d->rows), *violation = TRY_RAW(cx, tmp, double, d->size);
    size_t count = o->penalty.l1 == 0 || d->size <= FIRST_WORKING_SET ? d->size : 1;
    for (uint32_t j = 0; j < count; j++)
        chosen[j] = j;
    for (size_t round = 0;; round++) {
        TRY(solve_on_columns(cx, *o, chosen, count, point, slopes, report));
        if (count == d->size)
            return OK;
        TRY(linear_accumulate(cx, d, slopes, violation));
        bool complete = true;
        for (size_t j = 1, at = 1; j < d->size; j++) {
            bool member = at < count && chosen[at] == j;
            double excess = fabs(violation[j]) / o->penalty.l1 - (1 + 1e-7);
            violation[j] = !member ? excess : round >= DROPPING_ROUNDS || excess > -0.3 ? INFINITY : 0;
            complete &= member || !(excess > 0);
            at += member;
        }
        if (complete)
            return OK;
        TRY(choose_working_set(cx, violation, d->size, MAX(FIRST_WORKING_SET, count), chosen, &count,
                               &complete));
    }
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const quantile_params *p = params;
    linear_model *m = out->model;
    SCRATCH(tmp, cx);
    linear_data data;
    kinked_objective o = {.data = &data};
    TRY(linear_model_start(cx, s, keep, out));
    TRY(linear_data_build(cx, s, free_intercept(p->fit_intercept), tmp, &data));
    double centre, *point = TRY_RAW(cx, tmp, double, data.size);
    TRY(describe_losses(cx, p, s, tmp, &centre, &o));
    TRY(solve(cx, &o, point, &out->record.solver));
    linear_data_export(&data, point, 1, 0, m);
    m->intercept[0] += centre;
    return linear_model_finish(cx, out);
}

static scorer purpose(const void *params) {
    const quantile_params *p = params;
    return (scorer){METRIC_PINBALL, p->quantile};
}

const estimator quantile_regressor_estimator = {
    .name = "QuantileRegressor",
    .summary = "A linear model of a quantile of the target, with an L1 penalty.",
    .differences =
        "Every `solver` means an interior point method, and there are no `solver_options`. Where many models "
        "are equally good it gives one in the middle, and scikit-learn one at an extreme.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(quantile_params),
    .purpose = purpose,
    .fit = fit,
    .describe = linear_describe_iterative,
};
