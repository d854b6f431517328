/* The vector loop that counts numbers into a drift histogram. */
#pragma once

#include "core/math/simd.h"

/* Nine edges between the deciles, and one at each end of training's range. Values are compared with them as
 * 32-bit floats, which is twice as fast, and exact enough for a histogram. */
enum { DRIFT_EDGES = 11 };

typedef struct {
    /* Adds each value to bins[the number of `edges` below it], and returns how many values were NaN. */
    size_t (*count)(const double *values, size_t n, const float *edges, uint64_t *bins);
} drift_kernel_table;

SIMD_DECLARE(drift_kernel_table, drift_kernels)
