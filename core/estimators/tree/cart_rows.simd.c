/* The passes over a node's rows that come before and after its search. */
#include <float.h>

#include "core/estimators/tree/cart_internal.h"
#include "core/math/vec.h"

/* Targets are taken relative to the node's first, so a pure node has an impurity of exactly zero. */
static void load_numbers(cart_node *node, const pair *by_row) {
    const uint32_t *rows = node->rows;
    double *weights = node->weights, *products = node->products, origin = by_row[rows[0]][TARGET];
    size_t count = node->count;
    vec weight = {0}, sum = {0}, squares = {0};
    vec_mask positions;
    for (size_t lane = 0; lane < LANES; lane++)
        positions[lane] = (int64_t)lane;
    for (size_t i = 0; i < count; i += LANES, positions += LANES) {
        vec w = {0}, target = {0};
        for (size_t lane = 0; lane < LANES; lane++) {
            pair row = by_row[rows[i + lane]];
            w[lane] = row[WEIGHT];
            target[lane] = row[TARGET];
        }
        w = (vec)((vec_mask)w & (positions < (int64_t)count));
        target -= origin;
        vec_store(weights + i, w);
        vec_store(products + i, w * target);
        weight += w;
        sum += w * target;
        squares += w * target * target;
    }
    double all_squares = vec_sum(squares);
    node->classes = 0;
    node->weight = vec_sum(weight);
    node->sum = vec_sum(sum);
    node->impurity = MAX(all_squares - node->sum * node->sum / node->weight, all_squares * DBL_EPSILON);
}

static bool keys_vary(const uint32_t *keys, size_t count) {
    /* Several at a time, so that the first turn nearly always settles it. */
    for (size_t i = 1, last = count - 1; i < count; i += 4)
        if ((keys[i] ^ keys[0]) | (keys[MIN(i + 1, last)] ^ keys[0]) | (keys[MIN(i + 2, last)] ^ keys[0]) |
            (keys[MIN(i + 3, last)] ^ keys[0]))
            return true;
    return false;
}

static bool read_sparse_ranks(cart_searcher *s, const cart_node *node, const cart_column *c) {
    size_t found = 0;
    for (size_t at = 0; at < c->entry_count; at++) {
        size_t position = position_in(node, c->entry_rows[at]);
        if (position == node->count)
            continue;
        for (size_t i = 0; found == 0 && i < node->count; i++)
            s->keys[i] = c->usual_rank;
        s->keys[position] = c->ranks[at];
        found++;
    }
    return found && keys_vary(s->keys, node->count);
}

static bool read_ranks(cart_searcher *s, const cart_node *node, const cart_column *c) {
    if (c->entry_rows)
        return read_sparse_ranks(s, node, c);
    gather_ranks(c, node->rows, node->count, s->keys);
    return keys_vary(s->keys, node->count);
}

static key_sides divide_keys(const uint32_t *restrict keys, size_t count, uint32_t cut, bool missing_right,
                             uint8_t *restrict goes_right) {
    uint32_t last_left = MISSING_KEY, first_right = UINT32_MAX, least = UINT32_MAX, wrap = missing_right;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = keys[i], above = -(uint32_t)(key > cut);
        last_left = MAX(last_left, key & ~above);
        first_right = MIN(first_right, key | ~above);
        least = MIN(least, key);
        goes_right[i] = key - wrap > cut - wrap;
    }
    return (key_sides){last_left, first_right, least == MISSING_KEY};
}

SIMD_TABLE(row_kernel_table, row_kernels) = {
    .load_numbers = load_numbers,
    .read_ranks = read_ranks,
    .divide_keys = divide_keys,
};
