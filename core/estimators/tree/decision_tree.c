/* A single exact CART tree (Breiman, Friedman, Olshen and Stone, 1984). */
#include "core/estimators/tree/cart.h"
#include "core/model/forest/forest.h"

typedef struct {
    cart_params cart;
} tree_params;

static const param_spec shared_specs[] = {
    {CHOICE(cart_params, splitter, SPLITTER_BEST), .words = WORDS("best", "random"),
     .doc = "Try every threshold of a column, or one at random."},
    {MAX_FEATURES_PARAM(AMOUNT_ALL)},
    {0},
};

static const param_spec classifier_specs[] = {
    {GROUP(tree_params, cart, cart_class_criterion)},
    {GROUP(tree_params, cart, shared_specs)},
    {GROUP(tree_params, cart, cart_limits)},
    {CLASS_WEIGHT_PARAM},
    {0},
};

static const param_spec regressor_specs[] = {
    {GROUP(tree_params, cart, cart_number_criterion)},
    {GROUP(tree_params, cart, shared_specs)},
    {GROUP(tree_params, cart, cart_limits)},
    {0},
};

static status check(ctx *cx, const void *params) {
    return cart_check(cx, &((const tree_params *)params)->cart);
}

static status measure_depth(ctx *cx, const tree *t, size_t *deepest) {
    SCRATCH(tmp, cx);
    uint32_t *depths = TRY_NEW(cx, tmp, uint32_t, t->node_count);
    for (size_t i = 0; i < t->node_count; i++) {
        *deepest = MAX(*deepest, depths[i]);
        if (t->nodes[i].skip)
            depths[i + t->nodes[i].skip] = depths[i + t->nodes[i].skip + 1] = depths[i] + 1;
    }
    return OK;
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const cart_params *p = &((const tree_params *)params)->cart;
    forest *m = out->model;
    SCRATCH(tmp, cx);
    const cart_data *data;
    cart_grower *grower;
    TRY(cart_prepare(cx, s, p, false, tmp, &data));
    TRY(cart_grower_make(cx, data, tmp, &grower));
    TRY(cart_start_set(cx, data, 1, keep, &m->trees));
    cart_task task = {.weights = s->weights, .random = {s->seed}, .alone = true};
    TRY(cart_grow(cx, grower, task, keep, m->trees.trees));
    m->combine = (combination){COMBINE_MEAN, 1, s->classes};
    size_t width = s->x.width, depth = 0;
    const double *importances = TRY_COPY(cx, keep, double, cart_importances(grower), width);
    TRY(measure_depth(cx, m->trees.trees, &depth));
    TRY(record_number(cx, &out->record, "max_features", (double)MIN(amount_of(p->max_features, width), width),
                      keep));
    TRY(record_number(cx, &out->record, "depth", (double)depth, keep));
    TRY(record_list(cx, &out->record, "feature_importances", importances, width, keep));
    return tree_set_seal(cx, &m->trees, width, keep);
}

static status describe(ctx *cx, const predictor *p, cJSON *fitted) {
    size_t nodes = forest_of(p)->trees.node_count;
    json_set_count(fitted, "n_leaves", (nodes + 1) / 2);
    json_set_count(fitted, "node_count", nodes);
    return OK;
}

#define DECISION_TREE                                                                                        \
    .form = &forest_form, .params_size = sizeof(tree_params), .check = check, .fit = fit,                    \
    .describe = describe, .grows_one_tree = true

const estimator decision_tree_classifier_estimator = {
    .name = "DecisionTreeClassifier",
    .summary = "One tree of yes-or-no questions, with class shares in its leaves.",
    .differences = CART_DIFFERENCES,
    .kind = CLASSIFIER,
    .tags = CART_TAGS | HAS_PROBABILITIES,
    .params = classifier_specs,
    DECISION_TREE,
};

const estimator decision_tree_regressor_estimator = {
    .name = "DecisionTreeRegressor",
    .summary = "One tree of yes-or-no questions, with means in its leaves.",
    .differences = CART_REGRESSOR_DIFFERENCES,
    .purpose = cart_purpose,
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .params = regressor_specs,
    DECISION_TREE,
};
