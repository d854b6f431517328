/* Matrix products on blocks of columns, without the packing and locking that a BLAS call costs. */
#pragma once

#include "core/math/simd.h"
#include "core/math/sparse.h"

/* `count` columns, each `stride` values after the last. */
typedef struct {
    const double *values;
    size_t count, stride;
} column_run;

/* The weight of column j in output k is values[j * column_step + k * output_step]. */
typedef struct {
    const double *values;
    size_t outputs, column_step, output_step;
} weight_matrix;

/* Column j is the whole numbers from values[j * stride], times units[j]. */
typedef struct {
    const int16_t *values;
    const double *units;
    size_t stride;
} rounded_columns;

/* A rounded column is padded with zeros to a multiple of this. */
enum { ROUNDED_STEP = 32 };

typedef struct {
    /* out[j * stride + i] += a's column i . b's column j, over n rows; with `upper`, only for i <= j. */
    void (*cross)(double *out, size_t stride, column_run a, column_run b, size_t n, bool upper);

    /* out[k * stride + i] += the sum of columns[j][i] times its weight in output k. An element does not
     * depend on n or on its position. */
    void (*combine)(double *out, size_t stride, const double *const *columns, size_t count, weight_matrix,
                    size_t n);

    /* out[k * n + i] = the sum over row first + i of value * weights[index * outputs + k]. */
    void (*sparse_combine)(double *out, const sparse_matrix *, size_t first, size_t n, const double *weights,
                           size_t outputs);

    /* The transpose: out[index * outputs + k] += value * amounts[k * n + i]. */
    void (*sparse_cross)(double *out, const sparse_matrix *, size_t first, size_t n, const double *amounts,
                         size_t outputs);

    /* Rounds up to 65,536 values for cross_rounded, and returns their unit: NaN if their squares are out of
     * range. */
    double (*round_column)(int16_t *out, const double *values, size_t n);

    /* out[j * stride + i] += column i . column j, over n rows, for first <= j < end and i <= j. */
    void (*cross_rounded)(double *out, size_t stride, rounded_columns, size_t first, size_t end, size_t n);

    /* The sum of a * b * c. */
    double (*triple_dot)(const double *a, const double *b, const double *c, size_t n);
} product_table;

SIMD_DECLARE(product_table, products)
