/* XGBoost rounds a value to a float, and sends it left if that is below the split's condition. A category
 * that the split lists goes right. A gap follows default_left. */
#include "core/interchange/xgboost.h"

#include <float.h>

#include "core/interchange/json_view.h"

static const struct {
    const char *name;
    link_function link;
    bool multiclass;
} objectives[] = {
    {"reg:squarederror", LINK_IDENTITY},
    {"reg:linear", LINK_IDENTITY},
    {"reg:squaredlogerror", LINK_IDENTITY},
    {"reg:pseudohubererror", LINK_IDENTITY},
    {"reg:absoluteerror", LINK_IDENTITY},
    {"reg:quantileerror", LINK_IDENTITY},
    {"count:poisson", LINK_LOG},
    {"reg:gamma", LINK_LOG},
    {"reg:tweedie", LINK_LOG},
    {"binary:logistic", LINK_LOGIT},
    {"multi:softprob", LINK_LOGIT, true},
    {"multi:softmax", LINK_LOGIT, true},
};

static status refuse_outputs(ctx *cx) {
    return fail(cx, E_INVALID,
                "An XGBoost model with several targets, or with multi_strategy=multi_output_tree, is not "
                "supported. Train one model for each target, with one_output_per_tree.");
}

static status read_objective(const json_cursor *file, cell objective, double classes, booster *b) {
    cell name;
    TRY(json_view_members(file, objective, WORDS("name"), &name));
    for (size_t i = 0; i < COUNT_OF(objectives); i++) {
        if (!span_is(json_view_text(name), objectives[i].name))
            continue;
        b->objective = objectives[i].name;
        b->link = objectives[i].link;
        b->classes = b->link == LINK_LOGIT ? 2 : 0;
        b->scores = 1;
        return objectives[i].multiclass ? booster_set_classes(file->cx, b, classes) : OK;
    }
    return fail(file->cx, E_INVALID,
                "XGBoost's objective \"%.*s\" is not supported. fitd takes binary:logistic, multi:softprob, "
                "multi:softmax, count:poisson, and the reg: objectives other than reg:logistic.",
                SPAN_EXCERPT(json_view_text(name)));
}

/* "5E-1", or since release 3.1 a list in a string. With one score it is on the scale of the predictions. */
static status read_base_score(const json_cursor *file, span text, booster *b) {
    double *baseline = TRY_RAW(file->cx, file->keep, double, b->scores);
    if (span_starts(text, "[") && text.size > 2)
        text = (span){text.data + 1, text.size - 2};
    size_t count = 0;
    for (span item; span_split(&text, ',', &item); count++)
        if (count == b->scores || !number_read(span_trim(item), &baseline[count]))
            return refuse_damaged(file->cx, b, "base_score");
    if (count != 1 && count != b->scores)
        return refuse_damaged(file->cx, b, "base_score");
    for (size_t k = 0; k < b->scores; k++)
        baseline[k] = (float)baseline[k < count ? k : 0];
    if (b->scores == 1 && b->link != LINK_IDENTITY)
        baseline[0] = log(b->link == LINK_LOG ? baseline[0] : baseline[0] / (1 - baseline[0]));
    b->baseline = baseline;
    return OK;
}

/* A list that must have `count` items. */
static status read_list(const json_cursor *file, const booster *b, cell list, const char *name, size_t count,
                        cell **out) {
    size_t found;
    TRY(json_view_count(file, list, &found));
    return found == count ? json_view_items(file, list, count, out) : refuse_damaged(file->cx, b, name);
}

static status read_any_list(const json_cursor *file, cell list, size_t *count, cell **out) {
    TRY(json_view_count(file, list, count));
    return json_view_items(file, list, *count, out);
}

static status read_names(const json_cursor *file, cell list, booster *b) {
    size_t count;
    cell *names = NULL;
    TRY(json_view_count(file, list, &count));
    if (count)
        TRY(read_list(file, b, list, "feature_names", b->feature_count, &names));
    for (size_t j = 0; j < b->feature_count; j++) {
        const char *made_up;
        if (!names)
            TRY(arena_format(file->cx, file->keep, &made_up, "f%zu", j));
        b->features[j].name = names ? json_view_text(names[j]) : span_of(made_up);
    }
    return OK;
}

/* Numbers are listed as they are. Texts are one run of signed bytes, with the offset at which each starts. */
static status read_words(const json_cursor *file, const booster *b, cell encoding, booster_feature *f) {
    ctx *cx = file->cx;
    cell lists[2], *offsets, *values;
    size_t offset_count, value_count;
    TRY(json_view_members(file, encoding, WORDS("offsets", "values"), lists));
    TRY(read_any_list(file, lists[0], &offset_count, &offsets));
    TRY(read_any_list(file, lists[1], &value_count, &values));
    f->word_count = offset_count ? offset_count - 1 : value_count;
    span *words = TRY_RAW(cx, file->keep, span, f->word_count);
    char *bytes = TRY_RAW(cx, file->keep, char, value_count);
    f->words = words;
    for (size_t i = 0; i < value_count; i++) {
        double byte = json_view_number(values[i]);
        if (!offset_count)
            words[i] = json_view_text(values[i]);
        else if (is_index(byte - INT8_MIN, UINT8_MAX - INT8_MIN + 1))
            bytes[i] = (char)(int)byte;
        else
            return refuse_damaged(cx, b, "a category's word");
    }
    for (size_t k = 0; k + 1 < offset_count; k++) {
        double start = json_view_number(offsets[k]), end = json_view_number(offsets[k + 1]);
        if (!is_index(end, value_count + 1) || !is_index(start, (size_t)end + 1))
            return refuse_damaged(cx, b, "a category's word");
        words[k] = (span){bytes + (size_t)start, (size_t)(end - start)};
    }
    return OK;
}

/* Since release 3.1, a model that was trained on a data frame keeps its categories. */
static status read_categories(const json_cursor *file, cell cats, booster *b) {
    cell list, *encodings = NULL;
    size_t count;
    TRY(json_view_members(file, cats, WORDS("enc"), &list));
    TRY(json_view_count(file, list, &count));
    if (count)
        TRY(read_list(file, b, list, "cats", b->feature_count, &encodings));
    for (size_t j = 0; j < count; j++)
        TRY(read_words(file, b, encodings[j], &b->features[j]));
    return OK;
}

/* The largest double that rounds to a float below `condition`. */
static double largest_going_left(float condition) {
    if (condition == -INFINITY)
        return -INFINITY;
    /* Rounding treats infinity as the power of two after the largest float. */
    float previous = nextafterf(condition, -INFINITY);
    double above = MIN((double)condition, 0x1p128), below = MAX((double)previous, -0x1p128);
    double halfway = (below + above) / 2;
    return (float)halfway < condition ? halfway : nextafter(halfway, -INFINITY);
}

/* NOT_FOUND for what is no index, which booster_to_pipeline then refuses. */
static uint32_t index_in(cell value) {
    double number = json_view_number(value);
    return is_index(number, MAX_CATEGORY_CODE) ? (uint32_t)number : NOT_FOUND;
}

enum { LEFT, RIGHT, FEATURE, CONDITION, DEFAULT_LEFT, COVER, NODE_LISTS };
enum { CODED_NODES = NODE_LISTS, CODE_STARTS, CODE_COUNTS, CODES, TREE_PARAM, TREE_KEYS };
static const char *const tree_keys[TREE_KEYS + 1] = {
    "left_children",    "right_children", "split_indices",    "split_conditions",
    "default_left",     "sum_hessian",    "categories_nodes", "categories_segments",
    "categories_sizes", "categories",     "tree_param"};

static booster_node node_at(cell *const lists[static NODE_LISTS], size_t i) {
    float condition = (float)json_view_number(lists[CONDITION][i]);
    /* A node that pruning deleted is left as a leaf. */
    if (json_view_number(lists[LEFT][i]) == -1)
        return (booster_node){.value = condition,
                              .training.weight = (float)json_view_number(lists[COVER][i])};
    return (booster_node){.kind = BOOSTER_THRESHOLD,
                          .feature = index_in(lists[FEATURE][i]),
                          .left = index_in(lists[LEFT][i]),
                          .right = index_in(lists[RIGHT][i]),
                          .value = isnan(condition) ? NAN : largest_going_left(condition),
                          .missing_left = json_view_number(lists[DEFAULT_LEFT][i]) != 0};
}

static status read_code_splits(const json_cursor *file, const booster *b, const cell *members, arena *keep,
                               booster_tree *t) {
    cell *nodes, *starts, *counts, *listed;
    size_t split_count, code_count;
    TRY(read_any_list(file, members[CODED_NODES], &split_count, &nodes));
    TRY(read_list(file, b, members[CODE_STARTS], tree_keys[CODE_STARTS], split_count, &starts));
    TRY(read_list(file, b, members[CODE_COUNTS], tree_keys[CODE_COUNTS], split_count, &counts));
    TRY(read_any_list(file, members[CODES], &code_count, &listed));
    uint32_t *codes = TRY_RAW(file->cx, keep, uint32_t, code_count);
    for (size_t i = 0; i < code_count; i++)
        if ((codes[i] = index_in(listed[i])) == NOT_FOUND)
            return refuse_damaged(file->cx, b, "a category's code");
    for (size_t i = 0, used = 0; i < split_count; i++) {
        size_t at = index_in(nodes[i]), start = index_in(starts[i]), count = index_in(counts[i]);
        if (at >= t->count || start < used || (used = start + count) > code_count)
            return refuse_damaged(file->cx, b, "a split on a category");
        booster_node *node = &t->nodes[at];
        if (node->kind == BOOSTER_LEAF)
            continue;
        node->kind = BOOSTER_CODES_RIGHT;
        node->codes = codes + start;
        node->code_count = (uint32_t)count;
    }
    return OK;
}

static status read_tree(const json_cursor *file, booster *b, cell object, booster_tree *t) {
    ctx *cx = file->cx;
    SCRATCH(tmp, cx);
    json_cursor brief = *file;
    brief.keep = tmp;
    cell members[TREE_KEYS], leaf_size, *lists[NODE_LISTS];
    TRY(json_view_members(&brief, object, tree_keys, members));
    TRY(json_view_members(&brief, members[TREE_PARAM], WORDS("size_leaf_vector"), &leaf_size));
    if (json_view_number(leaf_size) > 1)
        return refuse_outputs(cx);
    size_t count;
    TRY(json_view_count(&brief, members[LEFT], &count));
    TRY(booster_add_nodes(cx, b, t, count, file->keep));
    for (size_t k = 0; k < NODE_LISTS; k++)
        TRY(read_list(&brief, b, members[k], tree_keys[k], count, &lists[k]));
    for (size_t i = 0; i < count; i++)
        t->nodes[i] = node_at(lists, i);
    return read_code_splits(&brief, b, members, file->keep, t);
}

/* After early stopping the file also has the trees that came too late, which XGBClassifier leaves out. */
static status stop_at_best_iteration(const json_cursor *file, cell attributes, cell sizes, booster *b) {
    cell best, parallel;
    TRY(json_view_members(file, attributes, WORDS("best_iteration"), &best));
    TRY(json_view_members(file, sizes, WORDS("num_parallel_tree"), &parallel));
    double wanted =
        (json_view_number(best) + 1) * (parallel.data ? json_view_number(parallel) : 1) * (double)b->scores;
    if (wanted < 1 || !is_index(wanted, b->tree_count))
        return OK;
    ctx_warn(file->cx, "best_iteration",
             "Early stopping chose the first %zu of the file's %zu trees, so only those are used, as in "
             "XGBClassifier and XGBRegressor. To use all, as Booster.predict does, call "
             "set_attr(best_iteration=None) before saving.",
             (size_t)wanted, b->tree_count);
    b->tree_count = (size_t)wanted;
    return OK;
}

static status read_trees(const json_cursor *file, cell model, cell weight_drop, cell attributes, booster *b) {
    enum { TREES, TREE_INFO, CATS, SIZES, WEIGHTS, KEYS };
    cell members[KEYS], *trees, *scores, *weights = NULL;
    size_t count;
    TRY(json_view_members(file, model,
                          WORDS("trees", "tree_info", "cats", "gbtree_model_param", "weight_drop"), members));
    TRY(read_categories(file, members[CATS], b));
    TRY(json_view_count(file, members[TREES], &count));
    TRY(booster_add_trees(file->cx, b, count, file->keep));
    TRY(json_view_items(file, members[TREES], count, &trees));
    TRY(read_list(file, b, members[TREE_INFO], "tree_info", count, &scores));
    weight_drop = weight_drop.data ? weight_drop : members[WEIGHTS];
    if (weight_drop.data)
        TRY(read_list(file, b, weight_drop, "weight_drop", count, &weights));
    TRY(stop_at_best_iteration(file, attributes, members[SIZES], b));
    for (size_t i = 0; i < b->tree_count; i++) {
        b->trees[i].score = index_in(scores[i]);
        b->trees[i].scale = weights ? (float)json_view_number(weights[i]) : 1;
        TRY(read_tree(file, b, trees[i], &b->trees[i]));
    }
    return OK;
}

static status read_booster(const json_cursor *file, cell object, cell attributes, booster *b) {
    enum { NAME, MODEL, INNER, WEIGHTS, KEYS };
    cell members[KEYS];
    TRY(json_view_members(file, object, WORDS("name", "model", "gbtree", "weight_drop"), members));
    span name = json_view_text(members[NAME]);
    if (!span_is(name, "gbtree") && !span_is(name, "dart"))
        return fail(file->cx, E_INVALID, "XGBoost's booster \"%.*s\" is not supported; gbtree and dart are.",
                    SPAN_EXCERPT(name));
    if (members[INNER].data)
        TRY(json_view_members(file, members[INNER], WORDS("model"), &members[MODEL]));
    return read_trees(file, members[MODEL], members[WEIGHTS], attributes, b);
}

static status read_learner(const json_cursor *file, cell learner, booster *b) {
    enum { PARAMS, OBJECTIVE, NAMES, BOOSTER, ATTRIBUTES, KEYS };
    enum { BASE_SCORE, CLASSES, FEATURES, TARGETS, PARAM_KEYS };
    cell members[KEYS], params[PARAM_KEYS];
    TRY(json_view_members(
        file, learner,
        WORDS("learner_model_param", "objective", "feature_names", "gradient_booster", "attributes"),
        members));
    TRY(json_view_members(file, members[PARAMS],
                          WORDS("base_score", "num_class", "num_feature", "num_target"), params));
    if (json_view_number(params[TARGETS]) > 1)
        return refuse_outputs(file->cx);
    TRY(read_objective(file, members[OBJECTIVE], json_view_number(params[CLASSES]), b));
    TRY(read_base_score(file, json_view_text(params[BASE_SCORE]), b));
    TRY(booster_add_features(file->cx, b, json_view_number(params[FEATURES]), file->keep));
    TRY(read_names(file, members[NAMES], b));
    return read_booster(file, members[BOOSTER], members[ATTRIBUTES], b);
}

status xgboost_read(ctx *cx, span text, arena *keep, booster *out) {
    *out = (booster){.library = "XGBoost"};
    json_cursor file = json_cursor_over(cx, text, keep);
    cell root, members[2] = {0};
    TRY(json_read_cell(&file, &root));
    if (json_peek(&file))
        return json_unexpected(&file, "the end");
    if (span_starts(json_view_text(root), "{"))
        TRY(json_view_members(&file, root, WORDS("learner", "tree_info"), members));
    if (members[1].data)
        return fail(cx, E_INVALID,
                    "This is LightGBM's dump_model(), which is not supported. Send the text file that "
                    "save_model() writes.");
    if (!members[0].data)
        return fail(cx, E_INVALID,
                    "This JSON is not a model. From XGBoost, send the file that save_model(\"model.json\") "
                    "writes, not that of dump_model().");
    return read_learner(&file, members[0], out);
}
