/* A forest as one TreeEnsembleRegressor, which compares doubles but gives floats. Two things are done to suit
 * it:
 *
 * - Each leaf value is split into a whole number of units, whose sums a float holds exactly, and a remainder.
 *   Each part has a target of its own, and adding the two sums gives about fourteen digits.
 * - A set of levels becomes a chain of thresholds, two for each run of neighbouring levels, which all lead to
 *   the same two subtrees. The newer TreeEnsemble has sets, but ONNX Runtime copies a subtree for each member
 *   of one, which takes time exponential in the depth. */
#include <float.h>

#include "core/interchange/onnx/forms.h"

/* The lists that the operator takes. */
enum { TREE, NODE, FEATURE, IF_TRUE, IF_FALSE, GAP_IS_TRUE, LEAF_TREE, LEAF_NODE, LEAF_TARGET, INT_LISTS };
static const char *const int_names[INT_LISTS] = {
    "nodes_treeids",     "nodes_nodeids",      "nodes_featureids",
    "nodes_truenodeids", "nodes_falsenodeids", "nodes_missing_value_tracks_true",
    "target_treeids",    "target_nodeids",     "target_ids"};
enum { MODES = INT_LISTS, THRESHOLDS, WEIGHTS, LISTS };

typedef struct {
    const forest *forest;
    size_t sums; /* how many the leaves add to */
    double unit;
    buffer lists[LISTS];
    size_t tree_index, next_id; /* a chain's extra nodes are numbered after the tree's own */
} ensemble;

static void free_lists(ensemble *e) {
    for (size_t i = 0; i < LISTS; i++)
        buffer_free(&e->lists[i]);
}

static void add_ints(ensemble *e, size_t first_list, size_t count, const int64_t *values) {
    for (size_t i = 0; i < count; i++)
        buffer_add(&e->lists[first_list + i], &values[i], sizeof *values);
}

typedef struct {
    size_t id, column, if_true, if_false;
    double threshold; /* a value at or below it is true */
    bool gap_is_true;
} branch;

static void add_node(ensemble *e, const char *mode, branch b) {
    span text = span_of(mode);
    add_ints(e, TREE,
             INTS((int64_t)e->tree_index, (int64_t)b.id, (int64_t)b.column, (int64_t)b.if_true,
                  (int64_t)b.if_false, b.gap_is_true));
    buffer_add(&e->lists[MODES], &text, sizeof text);
    buffer_add(&e->lists[THRESHOLDS], &b.threshold, sizeof b.threshold);
}

/* Adds a link to the chain, and makes `b` the next one. */
static void add_link(ensemble *e, branch *b, double threshold, size_t if_true) {
    b->threshold = threshold;
    b->if_true = if_true;
    b->if_false = e->next_id++;
    add_node(e, "BRANCH_LEQ", *b);
    b->id = b->if_false;
}

/* The first listed key from `key` on, or 0. `word` is where the search of an ascending list goes on from. */
static uint64_t next_listed(const tree *t, const tree_node *node, uint64_t key, size_t *word) {
    const uint32_t *words = t->level_words + node->run.first;
    if (node->test & TEST_BITMAP) {
        while (key / 32 < node->run.count && !node_lists(node, t->level_words, key))
            key++;
        return key / 32 < node->run.count ? key : 0;
    }
    while (*word < node->run.count && words[*word] < key)
        ++*word;
    return *word < node->run.count ? words[*word] : 0;
}

/* `b` has the children as a threshold would. An unseen level is negative, so it goes with the gaps. */
static void add_level_chain(ensemble *e, const tree *t, const tree_node *node, branch b) {
    size_t unlisted = b.gap_is_true ? b.if_true : b.if_false, listed = b.if_true + b.if_false - unlisted,
           word = 0;
    double end = INFINITY; /* of the latest run */
    b.gap_is_true = true;
    for (uint64_t key = next_listed(t, node, 1, &word); key;) {
        uint64_t first = key, last;
        do
            last = key;
        while ((key = next_listed(t, node, last + 1, &word)) == last + 1);
        if (end < INFINITY)
            add_link(e, &b, end, listed);
        add_link(e, &b, (double)first - 1.5, unlisted); /* a level is its key less one */
        end = (double)last - 0.5;
    }
    bool empty = end == INFINITY;
    add_node(e, "BRANCH_LEQ",
             (branch){b.id, b.column, empty ? unlisted : listed, empty ? listed : unlisted, end, true});
}

static void add_weight(ensemble *e, size_t id, size_t sum, double value) {
    double units = round(value / e->unit);
    float parts[] = {(float)units, (float)(value / e->unit - units)};
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        if (part && parts[part] == 0)
            continue;
        add_ints(e, LEAF_TREE, INTS((int64_t)e->tree_index, (int64_t)id, (int64_t)(part * e->sums + sum)));
        buffer_add(&e->lists[WEIGHTS], &parts[part], sizeof *parts);
    }
}

static void add_leaf(ensemble *e, const tree *t, const tree_node *leaf) {
    const combination *c = &e->forest->combine;
    size_t id = (size_t)(leaf - t->nodes), classes = e->forest->trees.classes;
    add_node(e, "LEAF", (branch){id});
    if (c->rule == COMBINE_VOTE) {
        add_weight(e, id, (size_t)leaf_choice(t, leaf, classes), c->weights[e->tree_index]);
    } else if (classes <= 2) {
        add_weight(e, id, e->tree_index % e->sums, leaf->value);
    } else {
        for (const class_share *s = t->shares + leaf->run.first, *end = s + leaf->run.count; s < end; s++)
            add_weight(e, id, s->label, s->share);
    }
}

static double threshold_of(const tree_node *node) {
    uint64_t key = MIN(MAX(node->threshold, key_of_number(-INFINITY)), key_of_number(INFINITY));
    return number_of_key(key);
}

static void add_tree(ensemble *e, const tree *t) {
    e->next_id = t->node_count;
    for (size_t i = 0; i < t->node_count; i++) {
        const tree_node *node = &t->nodes[i];
        if (!node->test) {
            add_leaf(e, t, node);
            continue;
        }
        branch b = {i,
                    node_input(node),
                    i + node->skip,
                    i + node->skip + 1,
                    threshold_of(node),
                    !(node->test & TEST_MISSING_RIGHT)};
        if (node->test & TEST_LEVELS)
            add_level_chain(e, t, node, b);
        else
            add_node(e, "BRANCH_LEQ", b);
    }
}

/* A power of two, of which no sum has more than a float holds exactly. */
static double unit_of(const forest *f) {
    double total = DBL_MIN * 0x1p64;
    for (size_t index = 0; index < f->trees.count; index++) {
        const tree *t = &f->trees.trees[index];
        double largest =
            f->combine.rule == COMBINE_VOTE ? fabs(f->combine.weights[index]) : f->trees.classes > 0;
        for (size_t i = 0; !f->trees.classes && i < t->node_count; i++)
            largest = t->nodes[i].test ? largest : fmax(largest, fabs(t->nodes[i].value));
        total += largest;
    }
    return ldexp(1, ilogb(fmin(total, DBL_MAX)) + 2 - FLT_MANT_DIG);
}

/* The matrix columns that the trees read, in the order of their inputs. */
static operand tree_inputs(graph *g, const tree_set *set, const graph_design *x) {
    operand *parts = TRY_ROOM(g, operand, x->count);
    int64_t *wanted = TRY_ROOM(g, int64_t, set->input_count);
    size_t count = 0;
    for (size_t j = 0, input = 0; j < x->count; j++) {
        const feature *f = &x->features[j];
        size_t used = 0;
        for (; input < set->input_count && set->inputs[input] < f->offset + f->width; input++)
            wanted[used++] = set->inputs[input] - f->offset;
        if (used)
            parts[count++] = f->width == 1
                                 ? x->columns[j]
                                 : along(g, 1, "Gather", OPERANDS(x->columns[j], wholes(g, used, wanted)));
    }
    return count ? side_by_side(g, count, parts) : zero_column(g, x->columns[0]);
}

static status set_lists(graph *g, ensemble *e) {
    size_t nodes = e->lists[MODES].size / sizeof(span), weights = e->lists[WEIGHTS].size / sizeof(float);
    void *lists[LISTS];
    for (size_t i = 0; i < LISTS; i++)
        TRY(buffer_keep(g->cx, &e->lists[i], g->memory, &lists[i]));
    for (size_t i = 0; i < INT_LISTS; i++)
        node_set_ints(g, int_names[i], lists[i], i < LEAF_TREE ? nodes : weights);
    node_set_texts(g, "nodes_modes", lists[MODES], nodes);
    node_set_doubles(g, "nodes_values_as_tensor", lists[THRESHOLDS], nodes);
    node_set_floats(g, "target_weights", lists[WEIGHTS], weights);
    node_set_int(g, "n_targets", (int64_t)(2 * e->sums));
    return OK;
}

/* [rows, sums]. */
static operand leaf_sums(graph *g, const forest *f, size_t sums, const graph_design *x) {
    if (f->trees.count == 0)
        return zero_column(g, x->columns[0]);
    CLEANUP(free_lists) ensemble e = {f, sums, unit_of(f)};
    for (size_t i = 0; i < LISTS; i++)
        e.lists[i].budget = g->cx->budget;
    for (; e.tree_index < f->trees.count && g->status == OK; e.tree_index++) {
        add_tree(&e, &f->trees.trees[e.tree_index]);
        for (size_t i = 0; i < LISTS && g->status == OK; i++)
            graph_check(g, buffer_status(g->cx, &e.lists[i]));
    }
    operand parts = OP(g, "ai.onnx.ml.TreeEnsembleRegressor", tree_inputs(g, &f->trees, x));
    if (g->status == OK)
        graph_check(g, set_lists(g, &e));
    parts = cast(g, parts, ONNX_DOUBLE);
    return times(g, OP(g, "Add", columns_of(g, parts, 0, sums), columns_of(g, parts, sums, sums)), e.unit);
}

operand export_forest(graph *g, const forest *f, const graph_design *x) {
    const combination *c = &f->combine;
    size_t scores = score_count(c->classes);
    if (c->rule == COMBINE_MEDIAN)
        return export_median(g, c, leaf_sums(g, f, c->count, x));
    if (c->rule == COMBINE_VOTE)
        return along(g, 1, "Softmax",
                     OPERANDS(times(g, leaf_sums(g, f, c->classes, x), combination_vote_scale(c))));
    operand sums = leaf_sums(g, f, scores, x);
    if (c->rule == COMBINE_SUM)
        return export_link(g, f->link, OP(g, "Add", sums, vector(g, f->baseline, scores)), c->classes);
    operand mean = over(g, sums, (double)f->trees.count);
    return c->classes == 2 ? side_by_side(g, OPERANDS(OP(g, "Sub", number(g, 1), mean), mean)) : mean;
}
