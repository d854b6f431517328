/* A single exact CART tree (Breiman, Friedman, Olshen and Stone, 1984). */
#include "core/estimators/registry.h"
#include "core/estimators/tree/cart.h"

typedef struct {
    cart_params cart;
} tree_params;

typedef struct {
    tree_set trees;
    size_t width, max_features, depth;
    const double *importances;
} tree_model;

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

const cart_params *cart_params_of(const estimator *e, const void *params) {
    bool is_tree = e == &decision_tree_classifier_estimator || e == &decision_tree_regressor_estimator;
    return is_tree ? &((const tree_params *)params)->cart : NULL;
}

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

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, void *model) {
    const cart_params *p = &((const tree_params *)params)->cart;
    tree_model *m = model;
    SCRATCH(tmp, cx);
    const cart_data *data;
    cart_grower *grower;
    TRY(cart_prepare(cx, s, p, false, tmp, &data));
    TRY(cart_grower_make(cx, data, tmp, &grower));
    TRY(cart_start_set(cx, data, 1, keep, &m->trees));
    cart_order order = {.weights = s->weights, .random = {s->seed}, .alone = true};
    TRY(cart_grow(cx, grower, order, keep, m->trees.trees));
    m->width = s->x.width;
    m->max_features = MIN(amount_of(p->max_features, m->width), m->width);
    m->importances = TRY_COPY(cx, keep, double, cart_importances(grower), m->width);
    TRY(measure_depth(cx, m->trees.trees, &m->depth));
    return tree_set_seal(cx, &m->trees, m->width, keep);
}

static const tree_set *trees_of(const void *model) {
    return &((const tree_model *)model)->trees;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    return tree_set_average(cx, trees_of(model), x, out);
}

static status persist(archive *ar, void *model) {
    tree_model *m = model;
    if (ar->loading)
        *m = (tree_model){.trees.classes = ar->classes, .width = ar->width};
    TRY(tree_set_persist(ar, &m->trees));
    TRY(archive_require(ar, m->trees.count == 1, "the number of trees"));
    TRY(archive_size(ar, &m->max_features, m->width));
    TRY(archive_size(ar, &m->depth, m->trees.node_count));
    return archive_array(ar, &m->importances, m->width);
}

static status describe(ctx *cx, const void *model, cJSON *fitted) {
    const tree_model *m = model;
    json_set_count(fitted, "max_features", m->max_features);
    json_set_count(fitted, "depth", m->depth);
    json_set_count(fitted, "n_leaves", tree_leaf_count(m->trees.trees));
    json_set_count(fitted, "node_count", m->trees.node_count);
    return json_set_reals(cx, fitted, "feature_importances", m->importances, m->width);
}

#define DECISION_TREE                                                                                        \
    .version = 1, .params_size = sizeof(tree_params), .model_size = sizeof(tree_model), .check = check,      \
    .fit = fit, .predict = predict, .persist = persist, .describe = describe, .trees = trees_of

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
    .differences = CART_DIFFERENCES " The only criterion is squared error.",
    .kind = REGRESSOR,
    .tags = CART_TAGS,
    .params = regressor_specs,
    DECISION_TREE,
};
