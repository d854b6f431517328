/* The file is lines of key=value: a header, a section for each tree, "end of trees", and then the parameters
 * and the categories of pandas. A number at or below the threshold goes left, and so does a listed category.
 */
#include "core/interchange/lightgbm.h"

#include "core/interchange/lightgbm_words.h"
#include "core/steps/zero_as_missing.h"

static const struct {
    const char *name;
    link_function link;
} objectives[] = {
    {"regression", LINK_IDENTITY}, {"regression_l1", LINK_IDENTITY},
    {"huber", LINK_IDENTITY},      {"fair", LINK_IDENTITY},
    {"quantile", LINK_IDENTITY},   {"mape", LINK_IDENTITY},
    {"poisson", LINK_LOG},         {"gamma", LINK_LOG},
    {"tweedie", LINK_LOG},         {"binary", LINK_LOGIT},
    {"cross_entropy", LINK_LOGIT}, {"multiclass", LINK_LOGIT},
};

/* A split's decision_type:   | missing type | DEFAULT_LEFT | CATEGORICAL |
 *                             3            2       1              0        */
enum { CATEGORICAL = 1, DEFAULT_LEFT = 2, MISSING_TYPE_SHIFT = 2, DECISION_TYPES = 12 };
enum { MISSING_NONE, MISSING_ZERO, MISSING_NAN };

static const char TREE_MARK[] = "\nTree=", END_MARK[] = "\nend of trees";

/* The text from the first `mark` on; empty, at the end, if there is none. */
static span from_mark(span text, const char *mark) {
    const char *found = memmem(text.data, text.size, mark, strlen(mark));
    return span_from(text, found ? (size_t)(found - text.data) : text.size);
}

static span before(span text, span later) {
    return (span){text.data, (size_t)(later.data - text.data)};
}

/* What follows `start` on the first line that has it; empty if none does. */
static span line_after(span section, const char *start) {
    char mark[32];
    text_format(mark, sizeof mark, "\n%s", start);
    span rest = from_mark(section, mark);
    rest = span_from(rest, MIN(strlen(mark), rest.size));
    span line = before(rest, from_mark(rest, "\n"));
    line.size -= line.size && line.data[line.size - 1] == '\r';
    return span_trim(line);
}

/* NaN if it is none. A threshold may be inf. */
static double number_in(span text) {
    double value;
    const char *end = text.data + text.size;
    return text.size && charconv_read(text.data, end, &value) == end ? value : NAN;
}

static size_t count_items(span line) {
    size_t count = line.size > 0;
    for (size_t i = 0; i < line.size; i++)
        count += line.data[i] == ' ';
    return count;
}

/* The `count` numbers on the line that starts with `key`. */
static status read_numbers(ctx *cx, const booster *b, span section, const char *key, size_t count,
                           arena *keep, double **out) {
    span line = line_after(section, key), item;
    if (count_items(line) != count)
        return fail(cx, E_DAMAGED, "The %s model is damaged: a tree's line \"%s\" should have %zu numbers.",
                    b->library, key, count);
    *out = TRY_RAW(cx, keep, double, count);
    for (size_t i = 0; i < count; i++)
        (*out)[i] = span_split(&line, ' ', &item) ? number_in(item) : NAN;
    return OK;
}

/* Such as "binary sigmoid:1". `scale` is what the scores are multiplied by before the link. */
static status read_objective(ctx *cx, span header, booster *b, double *scale) {
    span whole = line_after(header, "objective="), options = whole, name = {""}, option;
    span_split(&options, ' ', &name);
    for (size_t i = 0; i < COUNT_OF(objectives); i++) {
        if (span_is(name, objectives[i].name)) {
            b->objective = objectives[i].name;
            b->link = objectives[i].link;
        }
    }
    *scale = 1;
    while (span_split(&options, ' ', &option)) {
        if (span_starts(option, "sigmoid:"))
            *scale = number_in(span_from(option, strlen("sigmoid:")));
        else if (!span_starts(option, "num_class:"))
            b->objective = NULL;
    }
    if (!b->objective)
        return fail(cx, E_INVALID,
                    "LightGBM's objective \"%.*s\" is not supported. fitd takes binary, cross_entropy, "
                    "multiclass, and the regression objectives without reg_sqrt.",
                    SPAN_EXCERPT(whole.size ? whole : span_of("custom")));
    b->classes = b->link == LINK_LOGIT ? 2 : 0;
    b->scores = 1;
    if (span_is(name, "multiclass"))
        TRY(booster_set_classes(cx, b, number_in(line_after(header, "num_class="))));
    return number_in(line_after(header, "num_tree_per_iteration=")) == (double)b->scores
               ? OK
               : refuse_damaged(cx, b, "num_tree_per_iteration");
}

/* "[min:max]" for a number, codes such as "-1:2:0:1" for a category, or "none" for a constant.
 * Gives a category's largest code, or else NaN. */
static double read_feature_info(span info, booster_feature *f) {
    span item;
    if (span_starts(info, "[") && info.size > 2) {
        info = (span){info.data + 1, info.size - 2};
        span_split(&info, ':', &item);
        double min = number_in(item), max = number_in(info);
        bool sound = min <= max && isfinite(max - min);
        f->min = sound ? min : NAN;
        f->max = sound ? max : NAN;
        return NAN;
    }
    double largest = NAN;
    while (span_split(&info, ':', &item))
        largest = fmax(largest, number_in(item));
    return largest;
}

static status read_features(ctx *cx, span header, span footer, arena *keep, booster *b) {
    TRY(booster_add_features(cx, b, number_in(line_after(header, "max_feature_idx=")) + 1, keep));
    span names = line_after(header, "feature_names="), infos = line_after(header, "feature_infos="), item;
    if (count_items(names) != b->feature_count || count_items(infos) != b->feature_count)
        return refuse_damaged(cx, b, "the list of features");
    double *largest_codes = TRY_RAW(cx, keep, double, b->feature_count);
    for (size_t j = 0; j < b->feature_count; j++) {
        span_split(&names, ' ', &b->features[j].name);
        largest_codes[j] = span_split(&infos, ' ', &item) ? read_feature_info(item, &b->features[j]) : NAN;
    }
    /* The parameters also name the categories that were constant. */
    span declared = line_after(footer, "[categorical_feature:");
    declared.size -= declared.size > 0;
    while (span_split(&declared, ',', &item)) {
        double j = number_in(item);
        if (is_index(j, b->feature_count) && isnan(b->features[(size_t)j].min))
            largest_codes[(size_t)j] = fmax(largest_codes[(size_t)j], 0);
    }
    return lightgbm_read_words(cx, line_after(footer, "pandas_categorical:"), largest_codes, keep, b);
}

/* LightGBM reads a number within LARGEST_ZERO of zero as zero, so all of those must go where zero does. */
static double largest_going_left(double threshold) {
    if (!(threshold >= -LARGEST_ZERO && threshold < LARGEST_ZERO))
        return threshold;
    return threshold >= 0 ? LARGEST_ZERO : nextafter(-LARGEST_ZERO, -INFINITY);
}

/* The leaves follow the splits, and a child of -1 is the first leaf. NOT_FOUND for what is no child. */
static uint32_t child_at(double child, size_t splits) {
    if (is_index(child, splits))
        return (uint32_t)child;
    return is_index(-1 - child, splits + 1) ? (uint32_t)((double)splits - 1 - child) : NOT_FOUND;
}

/* A tree's sets of categories: set k has a bit for each code, in the 32-bit words from bounds[k] on. */
typedef struct {
    size_t count, word_count;
    double *bounds, *words;
    size_t words_read;
} code_sets;

static status read_code_sets(ctx *cx, const booster *b, span section, arena *keep, code_sets *out) {
    *out = (code_sets){.count = count_items(line_after(section, "cat_boundaries=")),
                       .word_count = count_items(line_after(section, "cat_threshold="))};
    TRY(read_numbers(cx, b, section, "cat_boundaries=", out->count, keep, &out->bounds));
    out->count -= out->count > 0;
    return read_numbers(cx, b, section, "cat_threshold=", out->word_count, keep, &out->words);
}

static status list_codes(ctx *cx, const booster *b, code_sets *sets, double set, arena *keep,
                         booster_node *node) {
    double first = is_index(set, sets->count) ? sets->bounds[(size_t)set] : NAN;
    double length = isnan(first) ? NAN : sets->bounds[(size_t)set + 1] - first;
    /* No two splits share a set, so no word is read twice. */
    if (!is_index(first, sets->word_count + 1) || !is_index(length, sets->word_count + 1 - (size_t)first) ||
        length > MAX_CATEGORY_CODE >> 5 || (sets->words_read += (size_t)length) > sets->word_count)
        return refuse_damaged(cx, b, "a split on a category");
    const double *words = sets->words + (size_t)first;
    for (size_t i = 0; i < (size_t)length; i++) {
        if (!is_index(words[i], (size_t)UINT32_MAX + 1))
            return refuse_damaged(cx, b, "cat_threshold");
        node->code_count += (uint32_t)__builtin_popcount((uint32_t)words[i]);
    }
    uint32_t *codes = TRY_RAW(cx, keep, uint32_t, node->code_count);
    node->codes = codes;
    for (uint32_t i = 0; i < (size_t)length; i++)
        for (uint32_t bits = (uint32_t)words[i]; bits; bits &= bits - 1)
            *codes++ = 32 * i + (uint32_t)__builtin_ctz(bits);
    return OK;
}

static void set_threshold(double threshold, unsigned decision, booster_feature *f, booster_node *node) {
    unsigned missing = decision >> MISSING_TYPE_SHIFT;
    node->kind = BOOSTER_THRESHOLD;
    node->value = largest_going_left(threshold);
    node->zero_is_missing = missing == MISSING_ZERO;
    /* Where training had no gaps, one is read as zero. */
    node->missing_left = missing == MISSING_NONE ? threshold >= 0 : decision & DEFAULT_LEFT;
    f->had_no_gaps |= missing == MISSING_NONE;
}

static status read_splits(ctx *cx, booster *b, span section, arena *keep, booster_tree *t) {
    enum { FEATURE, THRESHOLD, DECISION, LEFT, RIGHT, LISTS };
    static const char *const keys[LISTS] = {
        "split_feature=", "threshold=", "decision_type=", "left_child=", "right_child="};
    SCRATCH(tmp, cx);
    size_t splits = t->count / 2;
    double *lists[LISTS];
    code_sets sets;
    for (size_t k = 0; k < LISTS; k++)
        TRY(read_numbers(cx, b, section, keys[k], splits, tmp, &lists[k]));
    TRY(read_code_sets(cx, b, section, tmp, &sets));
    for (size_t i = 0; i < splits; i++) {
        if (!is_index(lists[FEATURE][i], b->feature_count) || !is_index(lists[DECISION][i], DECISION_TYPES))
            return refuse_damaged(cx, b, "a split");
        booster_node *node = &t->nodes[i];
        *node = (booster_node){.kind = BOOSTER_CODES_LEFT,
                               .feature = (uint32_t)lists[FEATURE][i],
                               .left = child_at(lists[LEFT][i], splits),
                               .right = child_at(lists[RIGHT][i], splits)};
        unsigned decision = (unsigned)lists[DECISION][i];
        if (decision & CATEGORICAL)
            TRY(list_codes(cx, b, &sets, lists[THRESHOLD][i], keep, node));
        else
            set_threshold(lists[THRESHOLD][i], decision, &b->features[node->feature], node);
    }
    return OK;
}

static status read_leaves(ctx *cx, const booster *b, span section, size_t count, booster_node *leaves) {
    SCRATCH(tmp, cx);
    double *values, *rows = NULL, *weights = NULL;
    TRY(read_numbers(cx, b, section, "leaf_value=", count, tmp, &values));
    /* A lone leaf may have neither, and old releases wrote no weights. */
    if (line_after(section, "leaf_count=").size)
        TRY(read_numbers(cx, b, section, "leaf_count=", count, tmp, &rows));
    if (line_after(section, "leaf_weight=").size)
        TRY(read_numbers(cx, b, section, "leaf_weight=", count, tmp, &weights));
    for (size_t i = 0; i < count; i++) {
        if (rows && !is_index(rows[i], UINT32_MAX))
            return refuse_damaged(cx, b, "leaf_count");
        uint32_t reached = rows ? (uint32_t)rows[i] : 0;
        leaves[i] = (booster_node){.value = values[i],
                                   .training = {reached, weights ? (float)weights[i] : (float)reached}};
    }
    return OK;
}

static status read_tree(ctx *cx, booster *b, span section, arena *keep, booster_tree *t) {
    if (number_in(line_after(section, "is_linear=")) > 0)
        return fail(cx, E_INVALID, "LightGBM's linear_tree is not supported. Train the model without it.");
    size_t leaves = count_items(line_after(section, "leaf_value="));
    if (leaves == 0 || (double)leaves != number_in(line_after(section, "num_leaves=")))
        return refuse_damaged(cx, b, "num_leaves");
    TRY(booster_add_nodes(cx, b, t, 2 * leaves - 1, keep));
    TRY(read_leaves(cx, b, section, leaves, t->nodes + leaves - 1));
    return read_splits(cx, b, section, keep, t);
}

/* Takes the first tree's section off the front of `trees`. */
static span next_section(span *trees) {
    span section = *trees;
    *trees = from_mark(span_from(section, 1), TREE_MARK);
    return before(section, *trees);
}

status lightgbm_read(ctx *cx, span text, arena *keep, booster *out) {
    *out = (booster){.library = "LightGBM"};
    span footer = from_mark(text, END_MARK), body = before(text, footer);
    if (!footer.size)
        return fail(cx, E_DAMAGED, "The LightGBM model is cut short: it has no line \"end of trees\".");
    span trees = from_mark(body, TREE_MARK), header = before(body, trees);
    double scale;
    TRY(read_objective(cx, header, out, &scale));
    TRY(read_features(cx, header, footer, keep, out));
    size_t count = 0;
    for (span rest = trees; rest.size && count <= MAX_TREES; count++)
        next_section(&rest);
    TRY(booster_add_trees(cx, out, count, keep));
    if (from_mark(header, "\naverage_output").size) /* a random forest */
        scale *= (double)out->scores / (double)count;
    for (size_t i = 0; i < count; i++) {
        out->trees[i] = (booster_tree){.score = i % out->scores, .scale = scale};
        TRY(read_tree(cx, out, next_section(&trees), keep, &out->trees[i]));
    }
    return OK;
}
