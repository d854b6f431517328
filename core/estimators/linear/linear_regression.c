/* Ordinary least squares: minimises |y - Xw - b|^2. */
#include "core/estimators/linear/solvers/least_squares.h"

typedef struct {
    bool fit_intercept, positive;
} linear_regression_params;

static const param_spec specs[] = {
    {FIT_INTERCEPT_PARAM(linear_regression_params)},
    {POSITIVE_PARAM(linear_regression_params)},
    {INERT("tol", FORM_REAL)},
    {INERT("copy_X", FORM_FLAG)},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const linear_regression_params *p = params;
    least_squares_options options = {.penalty = {.positive = p->positive}, .intercept = p->fit_intercept};
    return least_squares_fit(cx, s, &options, keep, out);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    size_t rank = p->record.solver.rank;
    json_set_number(fitted, "rank", rank == SIZE_MAX ? NAN : (double)rank);
    return linear_describe(cx, p, fitted);
}

const estimator linear_regression_estimator = {
    .name = "LinearRegression",
    .summary = "Ordinary least squares.",
    .differences = "Rank is judged after scaling the columns, so a small column beside a huge one is kept. "
                   "There is no `singular`, and `rank` is null with `positive` or many sparse columns.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(linear_regression_params),
    .fit = fit,
    .describe = describe,
};
