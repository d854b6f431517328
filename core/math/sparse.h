#pragma once

#include "core/base/common.h"

/* Compressed rows: row i is entries starts[i] up to starts[i + 1], with ascending indices. */
typedef struct {
    size_t rows, width;
    const size_t *starts;
    const uint32_t *indices;
    const double *values;
} sparse_matrix;

static inline double sparse_dot(const sparse_matrix *m, size_t row, const double *dense) {
    double sum = 0;
    for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++)
        sum += m->values[at] * dense[m->indices[at]];
    return sum;
}

/* dense += scale * row */
static inline void sparse_add_scaled(double *dense, double scale, const sparse_matrix *m, size_t row) {
    for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++)
        dense[m->indices[at]] += scale * m->values[at];
}
