/* The vector loops that every layer shares. Call them on blocks of rows, not on single values. */
#pragma once

#include "core/math/simd.h"

/* Of the values that are not NaN. */
typedef struct {
    size_t count;
    double sum, min, max;
} value_summary;

typedef struct {
    double sum, squares;
} deviation_sums;

typedef struct {
    double (*dot)(const double *a, const double *b, size_t n);

    /* The sum of weights * values * values. */
    double (*weighted_squares)(const double *values, const double *weights, size_t n);

    /* out = a * b, where `out` may be `a`. */
    void (*multiply)(double *out, const double *a, const double *b, size_t n);

    /* out += scale * values */
    void (*add_scaled)(double *out, double scale, const double *values, size_t n);

    /* out += weights[0] * columns[0] + ... An element does not depend on n or on its position. */
    void (*add_columns)(double *out, const double *const *columns, const double *weights, size_t count,
                        size_t n);

    /* out[j] += columns[j] . values */
    void (*dot_columns)(double *out, const double *const *columns, size_t count, const double *values,
                        size_t n);

    /* out[i] = values[index[i]] - shift, reading NaN as `fill`. A NULL index is 0, 1, 2... */
    void (*gather)(double *out, const double *values, const uint32_t *index, size_t n, double fill,
                   double shift);

    /* Of values[index[i]], or of the first n values if `index` is NULL. */
    value_summary (*summarize)(const double *values, const uint32_t *index, size_t n);

    /* Whether any value is below `low` or above `high`. NaN is neither. */
    bool (*any_outside)(const double *values, size_t n, double low, double high);

    /* Of (value - centre) * scale, over the values that are not NaN. */
    deviation_sums (*deviations)(const double *values, size_t n, double centre, double scale);

    /* In place. */
    void (*exp)(double *values, size_t n);
    void (*log)(double *values, size_t n);
} kernel_table;

SIMD_DECLARE(kernel_table, kernels)
