/* Ridge regression: minimises |y - Xw - b|^2 + alpha |w|^2 (Hoerl and Kennard, 1970). */
#include "core/estimators/linear/least_squares.h"

typedef struct {
    double alpha;
    bool fit_intercept;
    int solver;
    stopping_rule stopping;
} ridge_params;

static const param_spec specs[] = {
    {REAL(ridge_params, alpha, 1), .range = AT_LEAST(0), .doc = "Strength of the L2 penalty."},
    {FLAG(ridge_params, fit_intercept, true), .doc = "Learn a constant term."},
    {CHOICE(ridge_params, solver, 0), .words = WORDS("auto", "svd", "cholesky", "lsqr", "sparse_cg", "lbfgs"),
     .doc = "Every name gives the same optimum."},
    {GROUP(ridge_params, stopping, stopping_params)},
    {RANDOM_STATE_PARAM},
    {INERT("copy_X", FORM_FLAG)},
    {0},
};

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    const ridge_params *p = params;
    return least_squares_fit(cx, s, p->alpha, p->fit_intercept, &p->stopping, keep, model);
}

const estimator ridge_estimator = {
    .name = "Ridge",
    .summary = "Least squares with an L2 penalty.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .version = 1,
    .params = specs,
    .params_size = sizeof(ridge_params),
    .model_size = sizeof(linear_model),
    .fit = fit,
    .predict = linear_predict_scores,
    .persist = linear_persist,
    .describe = linear_describe,
};
