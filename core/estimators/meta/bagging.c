/* Bagging (Breiman, 1996), pasting and random subspaces (Ho, 1998), over any estimator. */
#include "core/estimators/meta/bag.h"
#include "core/estimators/registry.h"

typedef struct {
    learner_config estimator;
    size_t n_estimators;
    param_value max_samples, max_features;
    bool bootstrap, bootstrap_features, oob_score;
} bagging_params;

static const param_spec specs[] = {
    {NESTED(bagging_params, estimator), .doc = "What each member is. Null means a decision tree."},
    {N_ESTIMATORS_PARAM(bagging_params, 10), .doc = "How many members."},
    {MAX_SAMPLES_PARAM(bagging_params)},
    {MIXED(bagging_params, max_features, FORM_WHOLE | FORM_REAL | FORM_WORD), .words = WORDS("all", "one"),
     .range = ABOVE(0), .fallback = {FORM_WORD, .word = AMOUNT_ALL},
     .doc = "How many features each member draws: a count, a fraction, or a word."},
    {FLAG(bagging_params, bootstrap, true), .doc = "Draw rows with replacement."},
    {FLAG(bagging_params, bootstrap_features, false), .doc = "Draw features with replacement."},
    {OOB_SCORE_PARAM(bagging_params)},
    {RANDOM_STATE_PARAM},
    {INERT("n_jobs", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {INERT("warm_start", FORM_FLAG)},
    {0},
};

static status check(ctx *cx, const bagging_params *p, estimator_kind kind) {
    TRY(member_check_kind(cx, "estimator.estimator", &p->estimator, kind));
    TRY(bag_check_rows(cx, p->max_samples, p->bootstrap, p->oob_score));
    return amount_check(cx, p->max_features, "max_features");
}

static status check_classifier(ctx *cx, const void *params) {
    return check(cx, params, CLASSIFIER);
}

static status check_regressor(ctx *cx, const void *params) {
    return check(cx, params, REGRESSOR);
}

static unsigned classifier_tags(const void *params) {
    return ensemble_tags(&((const bagging_params *)params)->estimator, CLASSIFIER);
}

static unsigned regressor_tags(const void *params) {
    return ensemble_tags(&((const bagging_params *)params)->estimator, REGRESSOR);
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const bagging_params *p = params;
    SCRATCH(tmp, cx);
    bag_plan plan = {.members = p->n_estimators,
                     .draws_rows = true,
                     .replaces_rows = p->bootstrap,
                     .replaces_features = p->bootstrap_features,
                     .scores_out_of_bag = p->oob_score,
                     .max_samples = p->max_samples,
                     .max_features = p->max_features};
    TRY(member_recipe_make(cx, &p->estimator, 0, tmp, &plan.recipe));
    return bag_fit(cx, &plan, s, keep, out);
}

#define BAGGING                                                                                              \
    .params = specs, .params_size = sizeof(bagging_params), .fit = fit,                                      \
    .differences = "A category is drawn as one feature, however it is coded. Over decision trees it also "   \
                   "reports `feature_importances`. " BAG_DIFFERENCES

const estimator bagging_classifier_estimator = {
    .name = "BaggingClassifier",
    .summary =
        "The mean probabilities, or the votes, of classifiers fitted to draws of the rows and features.",
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .check = check_classifier,
    .tags_for = classifier_tags,
    BAGGING,
};

static scorer purpose(const void *params) {
    const bagging_params *p = params;
    return p->estimator.estimator ? learner_purpose(&p->estimator) : usual_scorer(false);
}

const estimator bagging_regressor_estimator = {
    .name = "BaggingRegressor",
    .summary = "The mean of regressors fitted to draws of the rows and features.",
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .check = check_regressor,
    .tags_for = regressor_tags,
    .purpose = purpose,
    BAGGING,
};
