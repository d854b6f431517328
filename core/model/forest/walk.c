/* The prediction kernel. Eight walks advance together without branching, so their loads overlap: eight
 * rows down one tree or, when there are few rows, one row down eight trees. A walk that has arrived
 * stays where it is, because a leaf reads a key that is never larger and skips nowhere.
 * A small tree is swept whole with vector compares instead; see sweep.simd.c. */
#include "core/model/forest/sweep.h"

_Static_assert(WALKS == 1 << TEST_FLAG_BITS, "a test less its flags is the offset of its line of keys");

#define SPECIALISED static inline __attribute__((always_inline))

enum {
    FEW_ROWS = 4,           /* with fewer, each row goes down eight trees at once */
    FEWEST_SWEPT_ROWS = 32, /* fewer do not repay laying out a tree for the sweep */
    /* A tile's rows: a small one stays in the nearest cache, and a large one loads a large tree less often.
     */
    SMALLEST_TILE = 256,
    LARGEST_TILE = 16384,
    TILE_KEYS = 1 << 19,     /* the most keys in a tile, which bounds its rows when there are many inputs */
    PREFETCHED_KEYS = 512,   /* of the next group of rows */
    NODES_PER_ROW = 24,      /* a tree with more than this for each row of the tile is mostly not reached */
    MOST_CACHED_TREES = 128, /* so few stay in cache between single rows, and prefetching only costs */
    TOP_LINES = 12,          /* of a tree, prefetched for a single row: all of a tree of 24 leaves */
    CACHE_LINE = 64,
};

/* What walks must allow for. WITH_LEVELS is for a tree that is known to list some. */
typedef enum { PLAIN, WITH_GAPS, WITH_LEVELS, WITH_ANYTHING } walk_kind;

/* The keys of some rows, in groups of WALKS rows. A line is one cache line of eight keys:
 *
 *     group 0:  line 0  MISSING_KEY x 8          read by leaves, whose test is 0
 *               line 1  input 0 of rows 0 to 7
 *               line 2  input 1 of rows 0 to 7 ...
 *     group 1:  the same for rows 8 to 15 ...
 *
 * A node's test with its flags cleared is 8 x (input + 1), which is where its line starts in the group. */
typedef struct {
    const tree_set *set;
    uint64_t *keys;
    size_t first, rows;
    bool gaps;
    const tree_node **leaves;
    leaf_visitor visit;
    void *argument;
} tile;

static uint64_t *key_at(const tile *t, size_t row, size_t line) {
    return t->keys + (row / WALKS * (t->set->input_count + 1) + line) * WALKS + row % WALKS;
}

static void fill_column(tile *t, const feature *f, row_set rows, size_t input) {
    bool gaps = false, is_number = f->kind == FEATURE_NUMBER;
    for (size_t i = 0; i < rows.count; i++) {
        double value = f->values[row_at(rows, i)];
        uint64_t key = is_number ? key_of_number(value) : key_of_level(value);
        gaps |= key == MISSING_KEY;
        *key_at(t, i, input + 1) = key;
    }
    t->gaps |= gaps;
}

/* Fills the inputs from `input` on that belong to this sparse block, and returns the next. */
static size_t fill_sparse(tile *t, const feature *f, row_set rows, size_t input) {
    const uint32_t *inputs = t->set->inputs;
    const sparse_matrix *m = f->sparse;
    size_t end = input;
    while (end < t->set->input_count && inputs[end] < f->offset + f->width)
        end++;
    for (size_t i = 0; i < rows.count; i++) {
        size_t at = m->starts[row_at(rows, i)], stop = m->starts[row_at(rows, i) + 1];
        for (size_t j = input; j < end; j++) {
            while (at < stop && f->offset + m->indices[at] < inputs[j])
                at++;
            bool present = at < stop && f->offset + m->indices[at] == inputs[j];
            *key_at(t, i, j + 1) = key_of_number(present ? m->values[at] : 0);
        }
    }
    t->gaps = true;
    return end;
}

static void fill_tile(tile *t, const design *x) {
    const tree_set *set = t->set;
    t->rows = x->rows.count;
    t->gaps = false;
    const feature *f = x->features;
    for (size_t input = 0; input < set->input_count;) {
        while (set->inputs[input] >= f->offset + f->width)
            f++;
        if (f->kind == FEATURE_SPARSE)
            input = fill_sparse(t, f, x->rows, input);
        else
            fill_column(t, f, x->rows, input++);
    }
    /* Spare walks repeat the last row. */
    for (size_t i = t->rows; t->rows >= FEW_ROWS && i % WALKS; i++)
        for (size_t line = 1; line <= set->input_count; line++)
            *key_at(t, i, line) = *key_at(t, i - 1, line);
}

SPECIALISED const tree_node *step(const tree_node *node, const uint64_t *keys, const tree *t,
                                  walk_kind kind) {
    uint64_t test = node->test, key = keys[test & -(uint64_t)WALKS];
    /* Taking one from both sides wraps MISSING_KEY round to the largest key. */
    uint64_t wrap = kind == PLAIN ? 0 : test & TEST_MISSING_RIGHT;
    if (kind >= WITH_LEVELS &&
        (test & (kind == WITH_LEVELS ? TEST_LEVELS | TEST_BITMAP : TEST_LEVELS)) == TEST_LEVELS)
        return node + node->skip + (node_lists(node, t->level_words, key) ^ wrap);
    if (kind != WITH_LEVELS)
        return node + ((size_t)node->skip + (key - wrap > node->threshold - wrap));
    /* Bitmaps and numbers alternate unpredictably, so both answers are worked out. */
    uint64_t is_bitmap = -(test / TEST_LEVELS & 1),
             inside = -(uint64_t)(key / 32 < (node->run.count & is_bitmap));
    uint64_t listed = (t->level_words[(node->run.first + key / 32) & inside] & inside) >> key % 32;
    uint64_t larger = key - wrap > ((node->threshold - wrap) | is_bitmap);
    return node + (node->skip + ((listed ^ wrap) & is_bitmap & 1) + larger);
}

/* Spelled out so that each walk stays in a register. */
#define EACH_WALK(ACTION) ACTION(0) ACTION(1) ACTION(2) ACTION(3) ACTION(4) ACTION(5) ACTION(6) ACTION(7)

/* Walk i reads `keys + i` in `trees[0]` if `across_rows`, and otherwise `keys` in `trees[i]`. */
SPECIALISED void walk_together(const tree *const *trees, const uint64_t *keys, bool across_rows,
                               walk_kind kind, const tree_node **leaves) {
#define START(i) const tree_node *at##i = trees[across_rows ? 0 : (i)]->nodes;
#define STEP(i) at##i = step(at##i, keys + (across_rows ? (i) : 0), trees[across_rows ? 0 : (i)], kind);
#define GOING(i) | at##i->test
#define FINISH(i) leaves[i] = at##i;
    EACH_WALK(START)
    while (0 EACH_WALK(GOING)) {
        EACH_WALK(STEP)
        EACH_WALK(STEP)
    }
    EACH_WALK(FINISH)
}

static inline void prefetch_part(const void *array, size_t part, size_t lines_per_part) {
    for (size_t line = part * lines_per_part; line < (part + 1) * lines_per_part; line++)
        __builtin_prefetch((const char *)array + line * CACHE_LINE, 0, 1);
}

/* A large forest does not fit in any cache. If these rows will reach most of the `next` tree, it is loaded
 * in order, a little with each group, while they walk this one. */
SPECIALISED void walk_rows_as(const tile *t, const tree *one, const tree *next, walk_kind kind) {
    size_t group_size = (t->set->input_count + 1) * WALKS, groups = divide_up(t->rows, WALKS);
    bool ahead = next != one && next->node_count <= NODES_PER_ROW * t->rows;
    size_t node_lines = ahead ? divide_up(next->node_count * sizeof(tree_node), groups * CACHE_LINE) : 0;
    size_t word_lines = ahead ? divide_up(next->word_count * sizeof(uint32_t), groups * CACHE_LINE) : 0;
    const uint64_t *keys = t->keys;
    for (size_t group = 0; group < groups; group++, keys += group_size) {
        prefetch_part(next->nodes, group, node_lines);
        prefetch_part(next->level_words, group, word_lines);
        for (size_t at = 0; group + 1 < groups && at < MIN(group_size, PREFETCHED_KEYS); at += WALKS)
            __builtin_prefetch(keys + group_size + at);
        walk_together(&one, keys, true, kind, t->leaves + group * WALKS);
    }
}

/* Apart from its callers, it has every register to itself. */
static __attribute__((noinline)) void find_leaves(const tile *t, size_t index) {
    const tree *one = &t->set->trees[index], *next = one + (index + 1 < t->set->count);
    if (t->rows >= FEWEST_SWEPT_ROWS && sweep_kernels()->sweep &&
        sweep_kernels()->sweep(one, t->keys, divide_up(t->rows, WALKS), (t->set->input_count + 1) * WALKS,
                               t->leaves))
        return;
    if (one->word_count)
        walk_rows_as(t, one, next, WITH_LEVELS);
    else if (t->gaps)
        walk_rows_as(t, one, next, WITH_GAPS);
    else
        walk_rows_as(t, one, next, PLAIN);
}

static status walk_rows(ctx *cx, const tile *t) {
    for (size_t index = 0; index < t->set->count; index++) {
        TRY(ctx_poll(cx));
        find_leaves(t, index);
        t->visit(t->argument, index, t->first, t->rows, t->leaves);
    }
    return OK;
}

/* A single row going down thousands of trees waits for memory at most nodes. Loading the next trees' first
 * nodes early serves a blend about a sixth faster. */
static void prefetch_tops(const tree_set *set, size_t first) {
    for (size_t i = first; i < MIN(first + WALKS, set->count); i++) {
        const tree *next = &set->trees[i];
        size_t lines = divide_up(next->node_count * sizeof(tree_node), CACHE_LINE);
        prefetch_part(next->nodes, 0, MIN(lines, TOP_LINES));
    }
}

static void walk_trees(const tile *t, size_t row) {
    for (size_t first = 0; first < t->set->count; first += WALKS) {
        if (t->set->count > MOST_CACHED_TREES)
            prefetch_tops(t->set, first + WALKS);
        size_t count = MIN(WALKS, t->set->count - first);
        const tree *trees[WALKS];
        for (size_t i = 0; i < WALKS; i++)
            trees[i] = &t->set->trees[first + MIN(i, count - 1)];
        walk_together(trees, key_at(t, row, 0), false, WITH_ANYTHING, t->leaves);
        for (size_t i = 0; i < count; i++)
            t->visit(t->argument, first + i, t->first + row, 1, t->leaves + i);
    }
}

/* Small trees pass over a tile that stays in the nearest cache; a large tree is worth loading only for many
 * rows. */
static size_t tile_rows(const tree_set *set, size_t rows) {
    size_t wanted = clamp_size(set->node_count / MAX(set->count, 1), SMALLEST_TILE, LARGEST_TILE);
    return round_up(clamp_size(TILE_KEYS / (set->input_count + 1), 1, MIN(wanted, rows)), WALKS);
}

status tree_set_walk(ctx *cx, const tree_set *set, const design *x, leaf_visitor visit, void *argument) {
    SCRATCH(tmp, cx);
    size_t capacity = tile_rows(set, x->rows.count);
    tile t = {.set = set, .visit = visit, .argument = argument};
    t.keys = TRY_RAW(cx, tmp, uint64_t, (set->input_count + 1) * capacity);
    t.leaves = TRY_RAW(cx, tmp, const tree_node *, capacity);
    for (size_t row = 0; row < capacity; row++)
        *key_at(&t, row, 0) = MISSING_KEY;
    for (; t.first < x->rows.count; t.first += capacity) {
        design part = design_slice(x, t.first, capacity);
        TRY(ctx_poll(cx));
        fill_tile(&t, &part);
        if (t.rows >= FEW_ROWS)
            TRY(walk_rows(cx, &t));
        else
            for (size_t row = 0; row < t.rows; row++)
                walk_trees(&t, row);
    }
    return OK;
}

status tree_set_keys(ctx *cx, const tree_set *set, const design *x, arena *keep, const uint64_t **out) {
    tile t = {.set = set};
    *out = t.keys = TRY_NEW(cx, keep, uint64_t, (set->input_count + 1) * round_up(x->rows.count, WALKS));
    fill_tile(&t, x);
    return OK;
}
