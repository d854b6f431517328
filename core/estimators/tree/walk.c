/* The prediction kernel. Eight walks advance together without branching, so their loads overlap: eight
 * rows down one tree or, when there are few rows, one row down eight trees. A walk that has arrived
 * stays where it is, because a leaf reads a key that is never larger and skips nowhere. */
#include "core/estimators/tree/tree.h"

#define SPECIALISED static inline __attribute__((always_inline))

enum { WALKS = 8, FEW_ROWS = 4, SMALLEST_TILE = 64, LARGEST_TILE = 2048, TILE_KEYS = 1 << 19 };

/* What a tile's walks must allow for. */
typedef enum { PLAIN, WITH_GAPS, WITH_LEVELS } walk_kind;

/* The keys of some rows: for each WALKS of them, a line of MISSING_KEY and then a line for each input. */
typedef struct {
    const tree_set *set;
    uint64_t *keys;
    size_t first, rows;
    walk_kind kind;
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
    if (gaps)
        t->kind = MAX(t->kind, WITH_GAPS);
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
    t->kind = MAX(t->kind, WITH_GAPS);
    return end;
}

static void fill_tile(tile *t, const design *x) {
    const tree_set *set = t->set;
    t->rows = x->rows.count;
    t->kind = set->splits_levels ? WITH_LEVELS : PLAIN;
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
    uint64_t test = node->test, key = keys[(test >> TEST_FLAG_BITS) * WALKS];
    /* Taking one from both sides wraps MISSING_KEY round to the largest key. */
    uint64_t wrap = kind == PLAIN ? 0 : test & TEST_MISSING_RIGHT;
    if (kind == WITH_LEVELS && (test & TEST_LEVELS))
        return node + node->skip + (node_lists(node, t->level_words, key) ^ wrap);
    return node + ((size_t)node->skip + (key - wrap > node->threshold - wrap));
}

/* Walk i reads `keys + i` in `trees[0]` if `across_rows`, and otherwise `keys` in `trees[i]`. */
SPECIALISED void walk_together(const tree *const *trees, const uint64_t *keys, bool across_rows,
                               walk_kind kind, const tree_node **leaves) {
    const tree_node *at[WALKS];
#pragma GCC unroll 8
    for (size_t i = 0; i < WALKS; i++)
        at[i] = trees[across_rows ? 0 : i]->nodes;
    for (uint32_t going = 1; going;) {
        going = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < WALKS; i++) {
            at[i] = step(at[i], keys + (across_rows ? i : 0), trees[across_rows ? 0 : i], kind);
            going |= at[i]->test;
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < WALKS; i++)
        leaves[i] = at[i];
}

SPECIALISED void walk_rows_as(const tile *t, const tree *one, walk_kind kind) {
    for (size_t row = 0; row < t->rows; row += WALKS)
        walk_together(&one, key_at(t, row, 0), true, kind, t->leaves + row);
}

static status walk_rows(ctx *cx, const tile *t) {
    for (size_t index = 0; index < t->set->count; index++) {
        TRY(ctx_poll(cx));
        const tree *one = &t->set->trees[index];
        if (t->kind == PLAIN)
            walk_rows_as(t, one, PLAIN);
        else if (one->word_count == 0)
            walk_rows_as(t, one, WITH_GAPS);
        else
            walk_rows_as(t, one, WITH_LEVELS);
        t->visit(t->argument, index, t->first, t->rows, t->leaves);
    }
    return OK;
}

static void walk_trees(const tile *t, size_t row) {
    for (size_t first = 0; first < t->set->count; first += WALKS) {
        size_t count = MIN(WALKS, t->set->count - first);
        const tree *trees[WALKS];
        for (size_t i = 0; i < WALKS; i++)
            trees[i] = &t->set->trees[first + MIN(i, count - 1)];
        walk_together(trees, key_at(t, row, 0), false, WITH_LEVELS, t->leaves);
        for (size_t i = 0; i < count; i++)
            t->visit(t->argument, first + i, t->first + row, 1, t->leaves + i);
    }
}

/* Small trees pass over a tile that stays in the nearest cache; a large tree stays there itself. */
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
        fill_tile(&t, &part);
        if (t.rows >= FEW_ROWS)
            TRY(walk_rows(cx, &t));
        else
            for (size_t row = 0; row < t.rows; row++)
                walk_trees(&t, row);
    }
    return OK;
}

typedef struct {
    const tree_set *set;
    double *out;
} averaging;

static void add_leaves(void *argument, size_t index, size_t first, size_t count,
                       const tree_node *const *leaves) {
    const averaging *a = argument;
    size_t classes = a->set->classes, width = MAX(classes, 1);
    for (size_t i = 0; i < count; i++)
        leaf_add(&a->set->trees[index], leaves[i], classes, 1, a->out + (first + i) * width);
}

status tree_set_average(ctx *cx, const tree_set *set, const design *x, double *out) {
    size_t size = x->rows.count * MAX(set->classes, 1);
    memset(out, 0, size * sizeof *out);
    TRY(tree_set_walk(cx, set, x, add_leaves, &(averaging){set, out}));
    for (size_t i = 0; i < size; i++)
        out[i] /= (double)set->count;
    return OK;
}
