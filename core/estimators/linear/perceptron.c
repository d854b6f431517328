/* Rosenblatt's perceptron (1958): stochastic gradient descent on max(0, -margin) at a constant rate. */
#include "core/estimators/linear/sgd.h"

static const param_spec specs[] = {
    {SGD_PENALTY_PARAM},  {SGD_ETA0_PARAM(1)},           {SGD_ROWS(sgd_shared_params)},
    {CLASS_WEIGHT_PARAM}, {INERT("n_jobs", FORM_WHOLE)}, {0},
};

static status check(ctx *cx, const void *params) {
    return sgd_check(cx, params, true);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    sgd_params p = *(const sgd_params *)params;
    p.loss = SGD_PERCEPTRON;
    p.learning_rate = RATE_CONSTANT;
    return sgd_fit(cx, &p, s, keep, out);
}

const estimator perceptron_estimator = {
    .name = "Perceptron",
    .summary = "A linear classifier that learns from its mistakes alone.",
    .differences = SGD_DIFFERENCES " Balanced class weights allow for the sample weights.",
    .kind = CLASSIFIER,
    .tags = TAKES_SPARSE | RANDOMISED,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(sgd_params),
    .check = check,
    .fit = fit,
    .describe = sgd_describe,
};
