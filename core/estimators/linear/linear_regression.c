/* Ordinary least squares: minimises |y - Xw - b|^2. */
#include "core/estimators/linear/least_squares.h"

typedef struct {
    bool fit_intercept;
} linear_regression_params;

static const param_spec specs[] = {
    {FLAG(linear_regression_params, fit_intercept, true), .doc = "Learn a constant term."},
    {INERT("tol", FORM_REAL)},
    {INERT("copy_X", FORM_FLAG)},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    const linear_regression_params *p = params;
    return least_squares_fit(cx, s, 0, p->fit_intercept, &(stopping_rule){0}, keep, model);
}

const estimator linear_regression_estimator = {
    .name = "LinearRegression",
    .summary = "Ordinary least squares.",
    .differences = "Rank is judged after scaling the columns, so a small column beside a huge one is kept.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .version = 1,
    .params = specs,
    .params_size = sizeof(linear_regression_params),
    .model_size = sizeof(linear_model),
    .fit = fit,
    .predict = linear_predict_scores,
    .persist = linear_persist,
    .describe = linear_describe,
};
