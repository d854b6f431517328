/* Adding up many small trees for many rows. Each value is first replaced by its rank among its column's
 * thresholds. A rank has 16 bits, so a vector compares four times as many of them as it does keys. */
#pragma once

#include "core/math/simd.h"
#include "core/model/forest/tree.h"

/* Adds each tree's leaf, in order, to its run of `scores`. The trees take turns among the `runs`. It leaves
 * `done` false, and the scores alone, where the trees or the rows do not suit it. */
status ranked_sum(ctx *, const tree_set *, const design *x, size_t runs, double *scores, bool *done);

/* The rest is for the vector half. Rows come in groups, with each input's ranks side by side. A gap has rank
 * 0, and a number one more than the count of thresholds below it. */
enum { RANKED_ROWS = 128 };

typedef struct {
    uint32_t input;
    int16_t node, left;
    /* A row goes right if its rank plus the bias, taken as signed, is above the threshold. The bias also
     * wraps a gap that goes right round to the largest rank. */
    uint16_t bias;
    int16_t threshold;
} ranked_split;

typedef struct {
    /* Writes the leaf that each row of a group reaches. Parents come before their children in `splits`. */
    void (*descend)(const ranked_split *splits, size_t count, const uint16_t *ranks, int16_t *leaves);
} ranked_kernel_table;

SIMD_DECLARE(ranked_kernel_table, ranked_kernels)
