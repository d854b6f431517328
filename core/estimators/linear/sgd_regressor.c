/* A linear regression by stochastic gradient descent; see sgd.c. */
#include "core/estimators/linear/sgd.h"

static const param_spec specs[] = {
    {CHOICE(sgd_params, loss, SGD_SQUARED_ERROR), .words = WORDS(SGD_REGRESSION_LOSS_WORDS),
     .doc = "What an error costs."},
    {SGD_SCHEDULE_PARAM(RATE_INVSCALING)},
    {SGD_POWER_PARAM(0.25)},
    {SGD_ROWS(sgd_tuning_params)},
    {SGD_ROWS(sgd_shared_params)},
    {0},
};

static status check(ctx *cx, const void *params) {
    return sgd_check(cx, params, false);
}

const estimator sgd_regressor_estimator = {
    .name = "SGDRegressor",
    .summary = "A linear regression learned by stochastic gradient descent.",
    .differences =
        SGD_DIFFERENCES " A fit that diverges fails instead of giving huge coefficients. With the `optimal` "
                        "schedule, a step on a quadratic loss never goes past that row's own minimum.",
    .kind = REGRESSOR,
    .tags = TAKES_SPARSE | RANDOMISED,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(sgd_params),
    .check = check,
    .fit = sgd_fit,
    .describe = sgd_describe,
};
