#include "core/interchange/booster.h"

#include "core/interchange/booster_inputs.h"

/* A split on a category may have to list all the levels that the file does not. This bounds that work, in
 * levels visited, to about a second. */
enum { MAX_LEVELS_VISITED = 1 << 28 };

status booster_add_features(ctx *cx, booster *b, double count, arena *keep) {
    if (count > MAX_COLUMNS)
        return fail(cx, E_TOO_LARGE, "The %s model has more than %d features.", b->library, MAX_COLUMNS);
    if (count < 1 || !number_is_whole(count))
        return refuse_damaged(cx, b, "the number of features");
    b->feature_count = (size_t)count;
    b->features = TRY_NEW(cx, keep, booster_feature, b->feature_count);
    for (booster_feature *f = b->features; f < b->features + b->feature_count; f++)
        f->min = f->max = NAN;
    return OK;
}

status booster_add_trees(ctx *cx, booster *b, size_t count, arena *keep) {
    if (count > MAX_TREES)
        return fail(cx, E_TOO_LARGE, "The %s model has more than %d trees.", b->library, MAX_TREES);
    if (count == 0)
        return fail(cx, E_INVALID, "The %s model has no trees. Save it after training.", b->library);
    b->tree_count = count;
    b->trees = TRY_NEW(cx, keep, booster_tree, count);
    return OK;
}

status booster_add_nodes(ctx *cx, booster *b, booster_tree *t, size_t count, arena *keep) {
    if (count > MAX_BOOSTER_NODES - b->node_count)
        return fail(cx, E_TOO_LARGE, "The %s model has more than %d nodes.", b->library, MAX_BOOSTER_NODES);
    if (count == 0)
        return refuse_damaged(cx, b, "a tree's size");
    b->node_count += t->count = count;
    t->nodes = TRY_NEW(cx, keep, booster_node, count);
    return ctx_poll(cx);
}

status booster_set_classes(ctx *cx, booster *b, double count) {
    if (count > MAX_CLASSES)
        return fail(cx, E_TOO_LARGE, "The %s model has more than %d classes.", b->library, MAX_CLASSES);
    if (count < 2 || !number_is_whole(count))
        return refuse_damaged(cx, b, "the number of classes");
    b->classes = b->scores = (size_t)count;
    return OK;
}

typedef struct {
    const booster *booster;
    const category_coding *codings;
    uint32_t *keys; /* room for a key for each level of any feature */
    bool *is_named; /* likewise; false between splits */
    size_t levels_visited;
    arena *keep;
} conversion;

static bool number_goes_left(const booster_node *from, double value) {
    return value == 0 && from->zero_is_missing ? from->missing_left : value <= from->value;
}

/* Puts the keys of the levels that the split names in `keys`, marks them, and returns their count. */
static size_t mark_named_levels(const conversion *c, const booster_node *from) {
    size_t count = 0;
    for (size_t i = 0; i < from->code_count; i++) {
        uint32_t level = level_of_code(&c->codings[from->feature], from->codes[i]);
        if (level == NOT_FOUND || c->is_named[level])
            continue;
        c->is_named[level] = true;
        c->keys[count++] = key_of_level(level);
    }
    return count;
}

/* A forest's node lists the levels that go to the side that gaps do not. Puts their keys in `keys`. */
static size_t list_levels(conversion *c, const booster_node *from) {
    const category_coding *coding = &c->codings[from->feature];
    size_t count = 0;
    if (from->kind == BOOSTER_THRESHOLD) { /* an ordered category, which is split by its codes */
        for (uint32_t code = 0; code < coding->levels; code++)
            if (number_goes_left(from, code) != from->missing_left)
                c->keys[count++] = key_of_level(level_of_code(coding, code));
        c->levels_visited += coding->levels;
        return count;
    }
    size_t named = mark_named_levels(c, from);
    if ((from->kind == BOOSTER_CODES_LEFT) != from->missing_left) {
        for (size_t i = 0; i < named; i++)
            c->is_named[c->keys[i] - 1] = false;
        return named;
    }
    for (uint32_t level = 0; level < coding->levels; level++) {
        if (!c->is_named[level])
            c->keys[count++] = key_of_level(level);
        c->is_named[level] = false;
    }
    c->levels_visited += coding->levels;
    return count;
}

static status convert_split(ctx *cx, conversion *c, const booster_node *from, buffer *words, tree_node *to) {
    to->test = test_of_input(from->feature, from->missing_left ? 0 : TEST_MISSING_RIGHT);
    if (!c->codings[from->feature].levels) {
        to->threshold = key_of_number(from->value);
        return OK;
    }
    size_t count = list_levels(c, from);
    if (c->levels_visited > MAX_LEVELS_VISITED)
        return fail(cx, E_TOO_LARGE, "The %s model's splits on categories cover more than %d levels in all.",
                    c->booster->library, MAX_LEVELS_VISITED);
    return node_list_levels(cx, to, c->keys, count, words);
}

/* Lists the nodes that the root leads to, breadth first, which puts each pair of children side by side. */
static status order_nodes(ctx *cx, const booster *b, const booster_tree *t, arena *tmp, uint32_t **out,
                          size_t *count) {
    uint32_t *order = *out = TRY_NEW(cx, tmp, uint32_t, t->count);
    bool *reached = TRY_NEW(cx, tmp, bool, t->count);
    reached[0] = true;
    *count = 1;
    for (size_t i = 0; i < *count; i++) {
        const booster_node *node = &t->nodes[order[i]];
        for (size_t side = 0; side < 2 && node->kind != BOOSTER_LEAF; side++) {
            uint32_t child = side ? node->right : node->left;
            if (child >= t->count || reached[child])
                return refuse_damaged(cx, b, "a node's child");
            reached[child] = true;
            order[(*count)++] = child;
        }
    }
    return OK;
}

static status convert_tree(ctx *cx, conversion *c, const booster_tree *from, tree *to) {
    const booster *b = c->booster;
    SCRATCH(tmp, cx);
    BUFFER(words, cx);
    uint32_t *order;
    TRY(order_nodes(cx, b, from, tmp, &order, &to->node_count));
    to->nodes = TRY_NEW(cx, c->keep, tree_node, to->node_count);
    leaf_record *leaves = TRY_RAW(cx, c->keep, leaf_record, tree_leaf_count(to));
    to->leaves = leaves;
    /* Two classes have one score in a forest: the second's less the first's. */
    double scale = b->scores == 2 && from->score == 0 ? -from->scale : from->scale;
    for (size_t i = 0, next_child = 1; i < to->node_count; i++) {
        const booster_node *node = &from->nodes[order[i]];
        if (node->kind == BOOSTER_LEAF) {
            to->nodes[i].value = scale * node->value;
            *leaves++ = node->training;
            if (!isfinite(to->nodes[i].value) || !isfinite(node->training.weight))
                return refuse_damaged(cx, b, "a leaf");
        } else {
            to->nodes[i].skip = (uint32_t)(next_child - i);
            next_child += 2;
            TRY(convert_split(cx, c, node, &words, &to->nodes[i]));
        }
    }
    to->word_count = words.size / sizeof(uint32_t);
    to->level_words = TRY_COPY(cx, c->keep, uint32_t, words.data, to->word_count);
    return ctx_poll(cx);
}

/* A forest's trees take turns among the scores, whatever order the file has them in. */
static status convert_trees(ctx *cx, conversion *c, tree_set *set) {
    const booster *b = c->booster;
    SCRATCH(tmp, cx);
    size_t *rounds = TRY_NEW(cx, tmp, size_t, b->scores);
    *set = (tree_set){.count = b->tree_count, .impurity = IMPURITY_NONE};
    set->trees = TRY_NEW(cx, c->keep, tree, set->count);
    for (const booster_tree *t = b->trees; t < b->trees + b->tree_count; t++) {
        size_t place = t->score < b->scores ? rounds[t->score]++ * b->scores + t->score : SIZE_MAX;
        if (place >= set->count || set->count % b->scores)
            return refuse_damaged(cx, b, "the number of trees for each class");
        TRY(convert_tree(cx, c, t, &set->trees[place]));
    }
    return tree_set_seal(cx, set, b->feature_count, c->keep);
}

static status convert_baseline(ctx *cx, const booster *b, arena *keep, forest *f) {
    double *baseline = TRY_NEW(cx, keep, double, b->scores);
    for (size_t k = 0; b->baseline && k < b->scores; k++)
        if (!isfinite(baseline[k] = b->baseline[k]))
            return refuse_damaged(cx, b, "the base score");
    if (b->scores == 2)
        baseline[0] = baseline[1] - baseline[0];
    f->baseline = baseline;
    return OK;
}

static status start_predictor(ctx *cx, const booster *b, arena *keep, predictor *p) {
    uint32_t *known = TRY_RAW(cx, keep, uint32_t, b->classes);
    for (uint32_t k = 0; k < b->classes; k++)
        known[k] = k;
    *p = (predictor){.tags = TAKES_MISSING | TAKES_CATEGORIES | (b->classes ? HAS_PROBABILITIES : 0),
                     .width = b->feature_count,
                     .classes = b->classes,
                     .known_count = b->classes,
                     .known = known,
                     .record = {.estimator = b->library, .solver.converged = true}};
    TRY(record_number(cx, &p->record, "n_trees", (double)b->tree_count, keep));
    return predictor_start(cx, &forest_form, keep, p);
}

status booster_to_pipeline(ctx *cx, const booster *b, arena *keep, pipeline *out) {
    SCRATCH(tmp, cx);
    TRY(start_predictor(cx, b, keep, &out->predictor));
    category_coding *codings = TRY_NEW(cx, tmp, category_coding, b->feature_count);
    TRY(booster_make_inputs(cx, b, tmp, keep, codings, out));
    size_t most_levels = 0;
    for (size_t j = 0; j < b->feature_count; j++)
        most_levels = MAX(most_levels, codings[j].levels);
    conversion c = {b, codings, .keep = keep};
    c.keys = TRY_RAW(cx, tmp, uint32_t, most_levels);
    c.is_named = TRY_NEW(cx, tmp, bool, most_levels);
    forest *f = out->predictor.model;
    *f = (forest){.combine = {COMBINE_SUM, b->tree_count, b->classes}, .link = b->link};
    TRY(convert_baseline(cx, b, keep, f));
    return convert_trees(cx, &c, &f->trees);
}
