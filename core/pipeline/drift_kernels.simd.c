#include "core/pipeline/drift_kernels.h"

#include <math.h>

#include "core/math/vec.h"

typedef int32_t tallies __attribute__((vector_size(VEC_BYTES)));

enum { BLOCK = 1024 };

static size_t lane_total(tallies counts) {
    int32_t total = 0;
    for (size_t lane = 0; lane < FLOAT_LANES; lane++)
        total += counts[lane];
    return (size_t)total;
}

/* The last vector is filled up with NaN. */
static void narrow(const double *restrict values, size_t n, float *restrict out) {
    size_t i = 0;
    for (; i + FLOAT_LANES <= n; i += FLOAT_LANES)
        for (size_t lane = 0; lane < FLOAT_LANES; lane++)
            out[i + lane] = (float)values[i + lane];
    for (; i % FLOAT_LANES || i < n; i++)
        out[i] = i < n ? (float)values[i] : NAN;
}

/* Counts the values above each edge, which needs no scattered writes. A bin is the difference of two such
 * counts. A true comparison is -1 in its lane. */
static size_t count_block(const double *values, size_t n, const float *edges, uint64_t *bins) {
    floats narrowed[BLOCK / FLOAT_LANES];
    narrow(values, n, (float *)narrowed);
    tallies present = {0}, above[DRIFT_EDGES] = {0};
    for (size_t i = 0; i * FLOAT_LANES < n; i++) {
        floats v = narrowed[i];
        present -= v >= -INFINITY;
#pragma GCC unroll 16
        for (size_t k = 0; k < DRIFT_EDGES; k++)
            above[k] -= v > edges[k];
    }
    size_t left = lane_total(present), missing = n - left;
#pragma GCC unroll 16
    for (size_t k = 0; k < DRIFT_EDGES; k++) {
        size_t beyond = lane_total(above[k]);
        bins[k] += left - beyond;
        left = beyond;
    }
    bins[DRIFT_EDGES] += left;
    return missing;
}

static size_t count(const double *values, size_t n, const float *edges, uint64_t *bins) {
    size_t missing = 0;
    for (size_t first = 0; first < n; first += BLOCK)
        missing += count_block(values + first, MIN(n - first, (size_t)BLOCK), edges, bins);
    return missing;
}

/* A value's place is the number of smaller ones. Equal values get the same place, and fill the gap after it.
 */
static void sort_few(const double *values, size_t n, double *out) {
    for (size_t i = 0; i < n; i++)
        out[i] = NAN;
    for (size_t first = 0; first < n; first += LANES) {
        vec placed = vec_load_some(values + first, n - first, 0);
        vec_mask smaller = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < n; i++)
            smaller -= placed > values[i];
        for (size_t lane = 0; lane < MIN(n - first, (size_t)LANES); lane++)
            out[smaller[lane]] = values[first + lane] + 0.0; /* -0 becomes 0 */
    }
    for (size_t i = 1; i < n; i++)
        out[i] = isnan(out[i]) ? out[i - 1] : out[i];
}

SIMD_TABLE(drift_kernel_table, drift_kernels) = {count, sort_few};
