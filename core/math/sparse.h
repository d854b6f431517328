#pragma once

#include "core/base/common.h"

/* Compressed rows: row i is entries starts[i] up to starts[i + 1], with ascending indices. */
typedef struct {
    size_t rows, width;
    const size_t *starts;
    const uint32_t *indices;
    const double *values;
} sparse_matrix;

/* Reads every `step`th value of `dense`. Four sums run at once, so that no addition waits for the last. */
static inline double sparse_dot_strided(const sparse_matrix *m, size_t row, const double *dense,
                                        size_t step) {
    const uint32_t *index = m->indices;
    const double *value = m->values;
    double a = 0, b = 0, c = 0, d = 0;
    size_t at = m->starts[row], end = m->starts[row + 1];
    for (; at + 4 <= end; at += 4) {
        a += value[at] * dense[index[at] * step];
        b += value[at + 1] * dense[index[at + 1] * step];
        c += value[at + 2] * dense[index[at + 2] * step];
        d += value[at + 3] * dense[index[at + 3] * step];
    }
    for (; at < end; at++)
        a += value[at] * dense[index[at] * step];
    return (a + b) + (c + d);
}

static inline double sparse_dot(const sparse_matrix *m, size_t row, const double *dense) {
    return sparse_dot_strided(m, row, dense, 1);
}

/* dense += scale * row */
static inline void sparse_add_scaled(double *dense, double scale, const sparse_matrix *m, size_t row) {
    const uint32_t *index = m->indices;
    const double *value = m->values;
    size_t at = m->starts[row], end = m->starts[row + 1];
    /* A row's indices differ, so all four loads may come before the stores. */
    for (; at + 4 <= end; at += 4) {
        double *a = dense + index[at], *b = dense + index[at + 1];
        double *c = dense + index[at + 2], *d = dense + index[at + 3];
        double sums[] = {*a + scale * value[at], *b + scale * value[at + 1], *c + scale * value[at + 2],
                         *d + scale * value[at + 3]};
        *a = sums[0];
        *b = sums[1];
        *c = sums[2];
        *d = sums[3];
    }
    for (; at < end; at++)
        dense[index[at]] += scale * value[at];
}
