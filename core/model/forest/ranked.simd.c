#include "core/model/forest/ranked.h"

#include "core/math/vec.h"

typedef int16_t vec_nodes __attribute__((vector_size(VEC_BYTES), aligned(2), may_alias));
typedef uint16_t vec_ranks __attribute__((vector_size(VEC_BYTES), aligned(2), may_alias));

enum { RANKS_PER_VECTOR = VEC_BYTES / 2, VECTORS_IN_REGISTERS = 4 };

/* Every split is put to every row, and moves on only those that have reached it. */
static void descend(const ranked_split *splits, size_t count, const uint16_t *ranks, int16_t *leaves) {
    for (size_t first = 0; first < RANKED_ROWS; first += (size_t)VECTORS_IN_REGISTERS * RANKS_PER_VECTOR) {
        vec_nodes at[VECTORS_IN_REGISTERS] = {0};
        for (const ranked_split *s = splits; s < splits + count; s++) {
            const vec_ranks *column = (const vec_ranks *)(ranks + (size_t)s->input * RANKED_ROWS + first);
#pragma GCC unroll 4
            for (size_t v = 0; v < VECTORS_IN_REGISTERS; v++) {
                vec_nodes child = s->left - ((vec_nodes)(column[v] + s->bias) > s->threshold);
                vec_nodes here = at[v] == s->node;
                at[v] = (here & child) | (~here & at[v]);
            }
        }
        memcpy(leaves + first, at, sizeof at);
    }
}

SIMD_TABLE(ranked_kernel_table, ranked_kernels) = {.descend = descend};
