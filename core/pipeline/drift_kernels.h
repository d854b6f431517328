/* The vector loops that make a drift histogram. */
#pragma once

#include "core/math/simd.h"

/* Nine edges between the deciles, and one at each end of training's range. Values are compared with them as
 * 32-bit floats, which is twice as fast, and exact enough for a histogram. */
enum { DRIFT_EDGES = 11 };

typedef struct {
    /* Adds each value to bins[the number of `edges` below it], and returns how many values were NaN. */
    size_t (*count)(const double *values, size_t n, const float *edges, uint64_t *bins);
    /* Writes the values to `out` in ascending order. None may be NaN. The time grows with the square of `n`,
     * but with no branch to mispredict it is the faster sort for the few values that place a column's edges.
     */
    void (*sort_few)(const double *values, size_t n, double *out);
} drift_kernel_table;

SIMD_DECLARE(drift_kernel_table, drift_kernels)
