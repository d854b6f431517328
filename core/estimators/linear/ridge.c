/* Ridge regression: minimises |y - Xw - b|^2 + alpha |w|^2 (Hoerl and Kennard, 1970). */
#include "core/estimators/linear/solvers/least_squares.h"

typedef struct {
    double alpha;
    bool fit_intercept, positive;
    int solver;
    stopping_rule stopping;
} ridge_params;

enum { SOLVER_AUTO, SOLVER_SAG, SOLVER_SAGA };

static const param_spec specs[] = {
    {REAL(ridge_params, alpha, 1), .range = AT_LEAST(0), .doc = "Strength of the L2 penalty."},
    {FIT_INTERCEPT_PARAM(ridge_params)},
    {POSITIVE_PARAM(ridge_params)},
    {CHOICE(ridge_params, solver, SOLVER_AUTO),
     .words = WORDS("auto", "sag", "saga", "svd", "cholesky", "lsqr", "sparse_cg", "lbfgs"),
     .doc = "\"sag\" and \"saga\" use stochastic average gradients. Every other name means the fastest way "
            "to the optimum."},
    {GROUP(ridge_params, stopping, stopping_params)},
    {RANDOM_STATE_PARAM},
    {INERT("copy_X", FORM_FLAG)},
    {0},
};

static bool is_stochastic(const ridge_params *p) {
    return p->solver == SOLVER_SAG || p->solver == SOLVER_SAGA;
}

static status check(ctx *cx, const void *params) {
    const ridge_params *p = params;
    if (p->positive && is_stochastic(p))
        return fail_at(cx, "solver",
                       "\"sag\" and \"saga\" do not support \"positive\". Leave \"solver\" out.");
    return OK;
}

static unsigned tags_for(const void *params) {
    return TAKES_SPARSE | (is_stochastic(params) ? RANDOMISED : 0);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const ridge_params *p = params;
    least_squares_options options = {.penalty = {.l2 = p->alpha, .positive = p->positive},
                                     .intercept = p->fit_intercept,
                                     .method = p->solver == SOLVER_SAG    ? BY_SAG
                                               : p->solver == SOLVER_SAGA ? BY_SAGA
                                                                          : BY_FASTEST,
                                     .stopping = p->stopping};
    return least_squares_fit(cx, s, &options, keep, out);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    double iterations = (double)p->record.solver.iterations;
    json_set(fitted, "n_iter", iterations > 0 ? cJSON_CreateDoubleArray(&iterations, 1) : cJSON_CreateNull());
    return linear_describe(cx, p, fitted);
}

const estimator ridge_estimator = {
    .name = "Ridge",
    .summary = "Least squares with an L2 penalty.",
    .differences = "Without `tol` it reaches the optimum: `sag` and `saga` then hand over to Newton's method "
                   "after at most ten passes. `alpha` is one number, and there is no fitted `solver`.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(ridge_params),
    .check = check,
    .tags_for = tags_for,
    .fit = fit,
    .series_param = "alpha",
    .describe = describe,
};
