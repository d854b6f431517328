/* Answers every question of a small tree for a vector of rows, from the last node to the first. Each
 * node passes up the leaf that its rows would reach, so the root's is the result. */
#include "core/model/forest/sweep.h"
#include "core/math/vec.h"

#if VEC_BYTES >= 32

enum { VECTORS = WALKS / LANES, MOST_WORDS = 4 };

typedef uint64_t vec_keys __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));

typedef struct {
    size_t line;
    vec_mask *self;
    const vec_mask *no, *yes;
    int64_t bias, threshold; /* the bias makes keys compare as signed numbers, and wraps gaps that go right */
    size_t words;            /* unless 0, the question is whether a key's bit is set in `levels` */
    const uint64_t *levels;
} question;

static bool ask_about_levels(const tree *t, const tree_node *node, uint64_t *levels, question *q) {
    if (!(node->test & TEST_BITMAP) || node->run.count > 2 * MOST_WORDS)
        return false;
    q->words = MAX(1, divide_up(node->run.count, 2));
    q->levels = memset(levels, 0, MOST_WORDS * sizeof *levels);
    memcpy(levels, t->level_words + node->run.first, node->run.count * sizeof(uint32_t));
    if (node->test & TEST_MISSING_RIGHT)
        SWAP(q->no, q->yes);
    return true;
}

static inline vec_mask is_listed(const question *q, vec_keys keys) {
    vec_keys word = {0};
    for (size_t i = 0; i < q->words; i++)
        word |= (vec_keys)(keys >> 6 == i) & q->levels[i];
    return -(vec_mask)(word >> (keys & 63) & 1);
}

static inline void answer(const question *q, const uint64_t *keys, bool with_levels) {
    const vec_mask *no = q->no, *yes = q->yes;
    vec_mask holds[VECTORS], *self = q->self;
    for (size_t v = 0; v < VECTORS; v++) {
        vec_keys some = *(const vec_keys *)(keys + q->line + v * LANES);
        if (with_levels && q->words)
            holds[v] = is_listed(q, some);
        else
            holds[v] = (vec_mask)(some + (uint64_t)q->bias) > q->threshold;
    }
    for (size_t v = 0; v < VECTORS; v++)
        self[v] = (holds[v] & yes[v]) | (~holds[v] & no[v]);
}

static bool sweep(const tree *t, const uint64_t *keys, size_t groups, size_t group_size,
                  const tree_node **leaves) {
    vec_mask reached[(MOST_SWEPT_NODES + 1) * VECTORS] __attribute__((aligned(64)));
    question questions[MOST_SWEPT_NODES], *end = questions;
    uint64_t levels[MOST_SWEPT_NODES][MOST_WORDS];
    for (size_t i = t->node_count; i-- > 0;) {
        const tree_node *node = &t->nodes[i];
        uint64_t bias = ((uint64_t)1 << 63) - (node->test & TEST_MISSING_RIGHT);
        for (size_t v = 0; v < VECTORS; v++)
            reached[i * VECTORS + v] = (vec_mask){0} + (int64_t)(intptr_t)node;
        if (!node->test)
            continue;
        const vec_mask *children = reached + (i + node->skip) * VECTORS;
        *end = (question){(node->test >> TEST_FLAG_BITS) * WALKS,
                          reached + i * VECTORS,
                          children,
                          children + VECTORS,
                          (int64_t)bias,
                          (int64_t)(node->threshold + bias)};
        if ((node->test & TEST_LEVELS) && !(t->word_count && ask_about_levels(t, node, levels[i], end)))
            return false;
        end++;
    }
    for (size_t group = 0; group < groups; group++, keys += group_size) {
        if (t->word_count)
            for (const question *q = questions; q < end; q++)
                answer(q, keys, true);
        else
            for (const question *q = questions; q < end; q++)
                answer(q, keys, false);
        memcpy(leaves + group * WALKS, reached, WALKS * sizeof *leaves);
    }
    return true;
}

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {.sweep = sweep};

#else

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {0};

#endif
