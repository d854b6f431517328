/* Answers every question of a small tree for a vector of rows, from the last node to the first. Each
 * node passes up the leaf that its rows would reach, so the root's is the result. */
#include "core/estimators/tree/sweep.h"
#include "core/math/vec.h"

#if VEC_BYTES >= 32

enum { VECTORS = WALKS / LANES };

typedef struct {
    size_t line;
    vec_mask *self;
    const vec_mask *children;
    int64_t bias, threshold; /* the bias makes keys compare as signed numbers, and wraps gaps that go right */
} question;

static void sweep(const tree *t, const uint64_t *keys, size_t groups, size_t group_size,
                  const tree_node **leaves) {
    vec_mask reached[(MOST_SWEPT_NODES + 1) * VECTORS] __attribute__((aligned(64)));
    question questions[MOST_SWEPT_NODES];
    size_t count = 0;
    for (size_t i = t->node_count; i-- > 0;) {
        const tree_node *node = &t->nodes[i];
        uint64_t bias = ((uint64_t)1 << 63) - (node->test & TEST_MISSING_RIGHT);
        for (size_t v = 0; v < VECTORS; v++)
            reached[i * VECTORS + v] = (vec_mask){0} + (int64_t)(intptr_t)node;
        questions[count] = (question){(node->test >> TEST_FLAG_BITS) * WALKS, reached + i * VECTORS,
                                      reached + (i + node->skip) * VECTORS, (int64_t)bias,
                                      (int64_t)(node->threshold + bias)};
        count += node->test != 0;
    }
    typedef uint64_t vec_keys __attribute__((vector_size(VEC_BYTES), aligned(8), may_alias));
    for (size_t group = 0; group < groups; group++, keys += group_size) {
        for (const question *q = questions; q < questions + count; q++) {
            const question asked = *q;
            for (size_t v = 0; v < VECTORS; v++) {
                vec_keys biased = *(const vec_keys *)(keys + asked.line + v * LANES) + (uint64_t)asked.bias;
                vec_mask right = (vec_mask)biased > asked.threshold;
                asked.self[v] = (right & asked.children[VECTORS + v]) | (~right & asked.children[v]);
            }
        }
        memcpy(leaves + group * WALKS, reached, WALKS * sizeof *leaves);
    }
}

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {.sweep = sweep};

#else

SIMD_TABLE(sweep_kernel_table, sweep_kernels) = {0};

#endif
