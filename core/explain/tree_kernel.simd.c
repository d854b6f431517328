#include "core/explain/tree_kernel.h"

#include "core/math/vec.h"

#define SPECIALISED static inline __attribute__((always_inline))

typedef uint64_t vec_keys __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));

/* A bitmap of up to 64 levels is tested in one register. */
enum { REGISTER_WORDS = 2 };

SPECIALISED vec_mask lists_levels(const tree_node *node, const uint32_t *level_words, vec_keys keys) {
    vec_mask listed = {0};
    if ((node->test & TEST_BITMAP) && node->run.count <= REGISTER_WORDS) {
        uint64_t bits = 0;
        for (size_t word = 0; word < node->run.count; word++)
            bits |= (uint64_t)level_words[node->run.first + word] << 32 * word;
        return (keys < 64) & (((bits + (vec_keys){0}) >> (keys & 63) & 1) != 0);
    }
    for (size_t lane = 0; lane < LANES; lane++)
        listed[lane] = -(int64_t)node_lists(node, level_words, keys[lane]);
    return listed;
}

SPECIALISED vec_mask goes_right(const tree_pass *p, const tree_node *node, size_t row) {
    vec_keys keys = *(const vec_keys *)(p->keys + row / WALKS * p->group_size +
                                        (node_input(node) + 1) * WALKS + row % WALKS);
    /* Taking one from both sides wraps MISSING_KEY round to the largest key. */
    uint64_t wrap = node->test & TEST_MISSING_RIGHT;
    if (node->test & TEST_LEVELS)
        return lists_levels(node, p->level_words, keys) ^ -(int64_t)wrap;
    return keys - wrap > node->threshold - wrap;
}

/* Gives each child its C or, if it is a leaf, its V. */
SPECIALISED void descend(const tree_pass *p, const planned_split *s, size_t points) {
    open_split *open = &p->open[s->slot / 2];
    const slot_state *own = &p->slots[s->slot], *earlier = &p->slots[s->earlier_slot];
    slot_state *left = &p->slots[(s->slot | 1) + 1], *right = left + 1;
    open->split = s;
    for (size_t q = 0; q < points; q += LANES) {
        vec t = vec_load(p->points + q), inverse = 1 / (t + s->earlier_share * (1 - t));
        vec_store(open->known + q, t * inverse);
        vec_store(open->known_slope + q, s->earlier_share * inverse * inverse);
    }
    double share = s->right_share, left_value = s->leaf_value[0], right_value = s->leaf_value[1];
    double left_inner = !s->is_leaf[0], right_inner = !s->is_leaf[1];
    for (size_t row = 0; row < p->rows; row += LANES) {
        vec_mask follows = (vec_mask)vec_load(earlier->follows + row), turns = goes_right(p, s->node, row);
        vec deviation = (vec)(follows & (vec_mask)vec_select(turns, vec_all(1 - share), vec_all(-share)));
        vec_store(open->deviation + row, deviation);
        vec_store(left->follows + row, (vec)(follows & ~turns));
        vec_store(right->follows + row, (vec)(follows & turns));
        for (size_t q = 0, at = row * points; q < points; q++, at += LANES) {
            vec reach = vec_load(own->values + at), to_right = reach * (share + open->known[q] * deviation);
            vec_store(left->values + at, (reach - to_right) * left_inner + left_value);
            vec_store(right->values + at, to_right * right_inner + right_value);
        }
    }
}

/* Credits the split's player, and replaces the split's C by its V. */
SPECIALISED void ascend(const tree_pass *p, const open_split *open, size_t points) {
    const planned_split *s = open->split;
    slot_state *own = &p->slots[s->slot];
    const slot_state *left = &p->slots[(s->slot | 1) + 1], *right = left + 1;
    double *sums = p->sums + (size_t)s->player * PASS_ROWS, share = s->right_share;
    for (size_t row = 0; row < p->rows; row += LANES) {
        vec deviation = vec_load(open->deviation + row), integral = {0};
        for (size_t q = 0, at = row * points; q < points; q++, at += LANES) {
            vec on_left = vec_load(left->values + at), gain = vec_load(right->values + at) - on_left;
            integral += vec_load(own->values + at) * open->known_slope[q] * gain;
            vec_store(own->values + at, on_left + (share + open->known[q] * deviation) * gain);
        }
        vec_store(sums + row, vec_load(sums + row) + deviation * integral);
    }
}

SPECIALISED void run_pass_of(tree_pass p, size_t points) {
    /* Starting C at the quadrature's weights puts them into every term. */
    for (size_t row = 0; row < p.rows; row += LANES) {
        vec_store(p.slots[ROOT_SLOT].follows + row, (vec)(~(vec_mask){0}));
        for (size_t q = 0; q < points; q++)
            vec_store(p.slots[ROOT_SLOT].values + row * points + q * LANES, vec_all(p.weights[q]));
    }
    for (const planned_split *s = p.splits, *end = s + p.split_count; s < end; s++) {
        descend(&p, s, points);
        size_t next_depth = s + 1 < end ? s[1].slot / 2 : 0;
        for (size_t depth = s->slot / 2 + 1; depth-- > next_depth;)
            ascend(&p, &p.open[depth], points);
    }
}

/* With the count of points a constant, the loops over them are unrolled. */
static void run_pass(const tree_pass *p) {
#define WITH_POINTS(count)                                                                                   \
    if (p->point_count == (count))                                                                           \
    run_pass_of(*p, count)
    WITH_POINTS(1);
    WITH_POINTS(2);
    WITH_POINTS(3);
    WITH_POINTS(4);
    WITH_POINTS(5);
    WITH_POINTS(6);
    WITH_POINTS(7);
    WITH_POINTS(PASS_POINTS);
}

SIMD_TABLE(tree_contribution_kernel_table, tree_contribution_kernels) = {run_pass};
