/* Random forests (Breiman, 2001) and extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). */
#include "core/estimators/meta/bag.h"

enum { WEIGH_BALANCED, WEIGH_EACH_DRAW };

typedef struct {
    cart_params cart;
    size_t n_estimators;
    bool bootstrap, oob_score;
    param_value max_samples, class_weight;
} forest_params;

static const param_spec some_features[] = {{MAX_FEATURES_PARAM(AMOUNT_SQRT)}, {0}};
static const param_spec all_features[] = {{MAX_FEATURES_PARAM(AMOUNT_ALL)}, {0}};

#define FOREST_PARAMS(criterion, features, bootstraps)                                                       \
    {N_ESTIMATORS_PARAM(forest_params, 100), .doc = "How many trees."},                                      \
        {GROUP(forest_params, cart, criterion)}, {GROUP(forest_params, cart, features)},                     \
        {GROUP(forest_params, cart, cart_limits)},                                                           \
        {FLAG(forest_params, bootstrap, bootstraps),                                                         \
         .doc = "Give each tree its own draw of the rows, with replacement and by weight."},                 \
        {MAX_SAMPLES_PARAM(forest_params)}, {OOB_SCORE_PARAM(forest_params)}, {INERT("n_jobs", FORM_WHOLE)}, \
        {INERT("verbose", FORM_WHOLE | FORM_FLAG)}, {                                                        \
        INERT("warm_start", FORM_FLAG)                                                                       \
    }

/* learner_fit applies all but "balanced_subsample". */
#define FOREST_CLASS_WEIGHT                                                                                  \
    MIXED(forest_params, class_weight, FORM_NULL | FORM_WORD | FORM_OBJECT),                                 \
        .words = WORDS("balanced", "balanced_subsample"), .item_forms = FORM_REAL, .range = AT_LEAST(0),     \
        .doc = "A weight for each class label; \"balanced\" to give every class the same total weight; or "  \
               "\"balanced_subsample\" to do so within each tree's draw."

static const param_spec forest_classifier[] = {
    FOREST_PARAMS(cart_class_criterion, some_features, true), {FOREST_CLASS_WEIGHT}, {0}};
static const param_spec forest_regressor[] = {FOREST_PARAMS(cart_number_criterion, all_features, true), {0}};
static const param_spec extra_classifier[] = {
    FOREST_PARAMS(cart_class_criterion, some_features, false), {FOREST_CLASS_WEIGHT}, {0}};
static const param_spec extra_regressor[] = {FOREST_PARAMS(cart_number_criterion, all_features, false), {0}};

static status check(ctx *cx, const void *params) {
    const forest_params *p = params;
    if (param_is_set(p->max_samples) && !p->bootstrap)
        return fail_at(cx, "max_samples", "\"max_samples\" needs \"bootstrap\": true.");
    TRY(bag_check_rows(cx, p->max_samples, p->bootstrap, p->oob_score));
    return cart_check(cx, &p->cart);
}

static status fit_with(ctx *cx, const forest_params *p, int splitter, const samples *s, arena *keep,
                       predictor *out) {
    cart_params cart = p->cart;
    cart.splitter = splitter;
    bag_plan plan = {.recipe.cart = &cart,
                     .members = p->n_estimators,
                     .may_bin = true,
                     .draws_rows = p->bootstrap,
                     .replaces_rows = true,
                     .balances_draws =
                         p->class_weight.form == FORM_WORD && p->class_weight.word == WEIGH_EACH_DRAW,
                     .scores_out_of_bag = p->oob_score,
                     .max_samples = p->max_samples};
    return bag_fit(cx, &plan, s, keep, out);
}

static status fit_forest(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_with(cx, params, SPLITTER_BEST, s, keep, out);
}

static status fit_extra_trees(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    return fit_with(cx, params, SPLITTER_RANDOM, s, keep, out);
}

#define FOREST .params_size = sizeof(forest_params), .check = check
#define BINNING                                                                                              \
    " Large nodes try up to 1,024 thresholds in a column, and all of them when none of those stands out. "

const estimator random_forest_classifier_estimator = {
    .name = "RandomForestClassifier",
    .summary = "The mean class shares of many trees, each grown on its own draw of rows and columns.",
    .differences = CART_DIFFERENCES BINNING BAG_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .params = forest_classifier,
    .fit = fit_forest,
    FOREST,
};

const estimator random_forest_regressor_estimator = {
    .name = "RandomForestRegressor",
    .summary = "The mean of many trees, each grown on its own draw of the rows.",
    .differences = CART_REGRESSOR_DIFFERENCES BINNING BAG_DIFFERENCES,
    .purpose = cart_purpose,
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .params = forest_regressor,
    .fit = fit_forest,
    FOREST,
};

const estimator extra_trees_classifier_estimator = {
    .name = "ExtraTreesClassifier",
    .summary = "The mean class shares of many trees whose thresholds are drawn at random.",
    .differences = CART_DIFFERENCES " " BAG_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .params = extra_classifier,
    .fit = fit_extra_trees,
    FOREST,
};

const estimator extra_trees_regressor_estimator = {
    .name = "ExtraTreesRegressor",
    .summary = "The mean of many trees whose thresholds are drawn at random.",
    .differences = CART_REGRESSOR_DIFFERENCES " " BAG_DIFFERENCES,
    .purpose = cart_purpose,
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .params = extra_regressor,
    .fit = fit_extra_trees,
    FOREST,
};
