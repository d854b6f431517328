/* A linear classifier by stochastic gradient descent, one class against the rest; see sgd.c. */
#include "core/estimators/linear/sgd.h"

static const param_spec specs[] = {
    {CHOICE(sgd_params, loss, SGD_HINGE), .words = WORDS(SGD_LOSS_WORDS),
     .doc = "What a margin costs. \"log_loss\" and \"modified_huber\" give probabilities."},
    {SGD_SCHEDULE_PARAM(RATE_OPTIMAL)},
    {SGD_POWER_PARAM(0.5)},
    {SGD_ROWS(sgd_tuning_params)},
    {SGD_ROWS(sgd_shared_params)},
    {CLASS_WEIGHT_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {0},
};

static status check(ctx *cx, const void *params) {
    return sgd_check(cx, params, true);
}

static link_function link_of(const sgd_params *p) {
    return p->loss == SGD_LOG_LOSS         ? LINK_LOGIT_EACH
           : p->loss == SGD_MODIFIED_HUBER ? LINK_MODIFIED_HUBER
                                           : LINK_IDENTITY;
}

static unsigned tags_for(const void *params) {
    return TAKES_SPARSE | RANDOMISED | (link_of(params) == LINK_IDENTITY ? 0 : HAS_PROBABILITIES);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    TRY(sgd_fit(cx, params, s, keep, out));
    ((linear_model *)out->model)->link = link_of(params);
    return OK;
}

const estimator sgd_classifier_estimator = {
    .name = "SGDClassifier",
    .summary = "A linear classifier learned by stochastic gradient descent.",
    .differences =
        SGD_DIFFERENCES " A fit that diverges fails instead of giving huge coefficients. With the `optimal` "
                        "schedule, a step on a quadratic loss never goes past that row's own minimum."
                        " Balanced class weights allow for the sample weights.",
    .kind = CLASSIFIER,
    .tags = TAKES_SPARSE | RANDOMISED,
    .form = &linear_form,
    .params = specs,
    .params_size = sizeof(sgd_params),
    .check = check,
    .tags_for = tags_for,
    .fit = fit,
    .describe = sgd_describe,
};
