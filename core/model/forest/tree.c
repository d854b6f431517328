#include "core/model/forest/tree.h"

#include <stdlib.h>

#include "core/base/pool.h"

/* A bitmap this short is always worth its room. */
enum { SHORT_BITMAP = 8 };

double number_of_key(uint64_t key) {
    uint64_t bits = key ^ ((uint64_t)((int64_t)~key >> 63) | (uint64_t)1 << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int compare_keys(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

status node_list_levels(ctx *cx, tree_node *node, uint32_t *keys, size_t count, buffer *words) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, keys[i]);
    bool as_bitmap = largest / 32 < MAX(2 * count, SHORT_BITMAP);
    size_t first = words->size / sizeof *keys, length = as_bitmap ? largest / 32 + 1 : count;
    if (first + length > UINT32_MAX)
        return fail(cx, E_TOO_LARGE, "A tree lists too many levels. Limit it with \"max_depth\".");
    uint32_t *room = (uint32_t *)buffer_room(words, length * sizeof *keys);
    if (!room)
        return buffer_status(cx, words);
    if (as_bitmap) {
        memset(room, 0, length * sizeof *room);
        for (size_t i = 0; i < count; i++)
            room[keys[i] / 32] |= 1U << keys[i] % 32;
    } else {
        qsort(keys, count, sizeof *keys, compare_keys);
        memcpy(room, keys, count * sizeof *keys);
    }
    words->size += length * sizeof *keys;
    node->run.first = (uint32_t)first;
    node->run.count = (uint32_t)length;
    node->test |= TEST_LEVELS | (as_bitmap ? TEST_BITMAP : 0);
    return OK;
}

static void count_nodes(tree_set *set) {
    set->node_count = 0;
    for (const tree *t = set->trees; t < set->trees + set->count; t++)
        set->node_count += t->node_count;
}

status tree_set_seal(ctx *cx, tree_set *set, size_t width, arena *keep) {
    SCRATCH(tmp, cx);
    uint32_t *renumbered = TRY_NEW(cx, tmp, uint32_t, width + 1), *inputs = TRY_RAW(cx, tmp, uint32_t, width);
    size_t count = 0;
    for (const tree *t = set->trees; t < set->trees + set->count && count < width; t++) {
        for (const tree_node *node = t->nodes; node < t->nodes + t->node_count; node++) {
            count += node->test && !renumbered[node->test >> TEST_FLAG_BITS];
            renumbered[node->test >> TEST_FLAG_BITS] = node->test != 0;
        }
    }
    for (uint32_t column = 0, input = 0; column < width; column++) {
        if (renumbered[column + 1]) {
            renumbered[column + 1] = test_of_input(input, 0);
            inputs[input++] = column;
        }
    }
    for (const tree *t = set->trees; t < set->trees + set->count && count < width; t++)
        for (tree_node *node = t->nodes; node < t->nodes + t->node_count; node++)
            node->test = renumbered[node->test >> TEST_FLAG_BITS] | (node->test % (1 << TEST_FLAG_BITS));
    set->input_count = count;
    set->inputs = TRY_COPY(cx, keep, uint32_t, inputs, count);
    count_nodes(set);
    return OK;
}

/* Every step leads forwards and stays inside the tree, so a walk always ends. Written without
 * branches, since leaves and splits alternate unpredictably. */
static bool nodes_are_sound(const tree_set *set, const tree *t) {
    bool sound = true;
    size_t leaves = 0;
    for (size_t i = 0; i < t->node_count; i++) {
        const tree_node *node = &t->nodes[i];
        size_t run_end = (size_t)node->run.first + node->run.count;
        bool is_leaf = node->test == 0;
        bool good_leaf = (node->skip == 0) & ((set->classes <= 2) | (run_end <= t->share_count));
        bool good_levels = (t->word_count > 0) & (run_end <= t->word_count);
        bool good_split = (node->skip > 0) & (i + node->skip + 1 < t->node_count) &
                          (node_input(node) < set->input_count) & (!(node->test & TEST_LEVELS) | good_levels);
        sound &= (is_leaf & good_leaf) | (!is_leaf & good_split);
        leaves += is_leaf;
    }
    for (size_t i = 0; i < t->share_count; i++)
        sound &= t->shares[i].label < set->classes;
    return sound && 2 * leaves == t->node_count + 1;
}

/* A tree's arrays, which are stored in the order of its fields. */
enum { ARRAYS = 4 };

typedef struct {
    size_t sizes[ARRAYS], total;
} tree_sizes;

static tree_sizes sizes_of(const tree *t) {
    tree_sizes s = {{t->node_count * sizeof *t->nodes, t->word_count * sizeof *t->level_words,
                     t->share_count * sizeof *t->shares, tree_leaf_count(t) * sizeof *t->leaves}};
    for (size_t i = 0; i < ARRAYS; i++)
        s.total += s.sizes[i];
    return s;
}

/* When loading, the arrays are left where they are, at `*stored`. */
static status persist_tree(archive *ar, tree *t, const char **stored) {
    TRY(archive_size(ar, &t->node_count, UINT32_MAX));
    TRY(archive_size(ar, &t->word_count, UINT32_MAX));
    TRY(archive_size(ar, &t->share_count, UINT32_MAX));
    tree_sizes s = sizes_of(t);
    const void *arrays[ARRAYS] = {t->nodes, t->level_words, t->shares, t->leaves};
    for (size_t i = 0; !ar->loading && i < ARRAYS; i++)
        TRY(archive_bytes(ar, (void *)arrays[i], s.sizes[i]));
    if (!ar->loading)
        return OK;
    TRY(archive_require(ar, s.total <= ar->in.size, "a tree's length"));
    *stored = ar->in.data;
    ar->in = span_from(ar->in, s.total);
    return OK;
}

typedef struct {
    const tree_set *set;
    const char **stored;
} loading;

static status load_tree(ctx *cx, void *argument, size_t index) {
    const loading *l = argument;
    const tree *t = &l->set->trees[index];
    const void *arrays[ARRAYS] = {t->nodes, t->level_words, t->shares, t->leaves};
    tree_sizes s = sizes_of(t);
    for (size_t i = 0, at = 0; i < ARRAYS; at += s.sizes[i++])
        copy_bytes((void *)arrays[i], l->stored[index] + at, s.sizes[i]);
    return archive_require(&(archive){.cx = cx}, nodes_are_sound(l->set, t), "a tree");
}

/* Each kind of array has one block for all the trees. That gets huge pages, which fault in much faster. */
static status make_room(archive *ar, tree_set *set) {
    tree all = {.node_count = set->node_count};
    size_t leaves = 0;
    for (const tree *t = set->trees; t < set->trees + set->count; t++) {
        all.word_count += t->word_count;
        all.share_count += t->share_count;
        leaves += tree_leaf_count(t);
    }
    all.nodes = TRY_RAW(ar->cx, ar->keep, tree_node, all.node_count);
    all.level_words = TRY_RAW(ar->cx, ar->keep, uint32_t, all.word_count);
    all.shares = TRY_RAW(ar->cx, ar->keep, class_share, all.share_count);
    all.leaves = TRY_RAW(ar->cx, ar->keep, leaf_record, leaves);
    for (tree *t = set->trees; t < set->trees + set->count; t++) {
        *t = (tree){t->node_count,   t->word_count, t->share_count, all.nodes,
                    all.level_words, all.shares,    all.leaves};
        all.nodes += t->node_count;
        all.level_words += t->word_count;
        all.shares += t->share_count;
        all.leaves += tree_leaf_count(t);
    }
    return OK;
}

status tree_set_persist(archive *ar, tree_set *set) {
    TRY(archive_whole(ar, &set->impurity, IMPURITY_POISSON));
    TRY(archive_size(ar, &set->input_count, MIN(ar->width, MAX_TREE_INPUTS)));
    TRY(archive_array(ar, &set->inputs, set->input_count));
    for (size_t i = 0; i < set->input_count; i++)
        TRY(archive_require(ar, set->inputs[i] < ar->width && (i == 0 || set->inputs[i - 1] < set->inputs[i]),
                            "a tree's column"));
    TRY(archive_size(ar, &set->count, MAX_TREES));
    TRY(archive_list(ar, &set->trees, set->count));
    SCRATCH(tmp, ar->cx);
    loading l = {set, TRY_RAW(ar->cx, tmp, const char *, set->count)};
    for (size_t i = 0; i < set->count; i++)
        TRY(persist_tree(ar, &set->trees[i], &l.stored[i]));
    if (!ar->loading)
        return OK;
    count_nodes(set);
    TRY(make_room(ar, set));
    return parallel_for(ar->cx, set->count, load_tree, &l);
}
