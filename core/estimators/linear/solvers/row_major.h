/* The training matrix for solvers that visit one row at a time, in random order. */
#pragma once

#include "core/estimators/linear/solvers/linear_data.h"
#include "core/math/kernels.h"

typedef struct {
    size_t rows, dense;
    double *values; /* the dense columns, row by row */
    sparse_matrix sparse;
    double *squared_norms;
} row_major;

status row_major_build(ctx *, const linear_data *, arena *keep, row_major *out);

static inline const double *dense_row(const row_major *m, size_t row) {
    return m->values + row * m->dense;
}

/* A row's sparse entries; none if there are no sparse columns. */
static inline column_range sparse_row(const row_major *m, size_t row) {
    const size_t *starts = m->sparse.starts;
    return starts ? (column_range){starts[row], starts[row + 1] - starts[row]} : (column_range){0};
}

static inline double row_score(const row_major *m, size_t row, const double *coef) {
    double score = m->dense == 1 ? m->values[0] * coef[0] : kernels()->dot(dense_row(m, row), coef, m->dense);
    return m->sparse.rows ? score + sparse_dot(&m->sparse, row, coef) : score;
}

/* coef += amount * row */
static inline void row_add(const row_major *m, size_t row, double amount, double *coef) {
    if (m->dense == 1)
        coef[0] += amount * m->values[0];
    else
        kernels()->add_scaled(coef, amount, dense_row(m, row), m->dense);
    if (m->sparse.rows)
        sparse_add_scaled(coef, amount, &m->sparse, row);
}

static inline __attribute__((always_inline)) void prefetch_bytes(const void *from, size_t bytes) {
    enum { LINE = 64, MOST = 1024 };
    for (size_t at = 0; at < MIN(bytes + LINE - 8, MOST); at += LINE)
        __builtin_prefetch((const char *)from + at, 0, 0); /* read once, so it need not evict coefficients */
}

/* Starts loading a row that comes soon after order[at], and returns it. */
static inline __attribute__((always_inline)) size_t row_prefetch(const row_major *m, const uint32_t *order,
                                                                 size_t at, size_t count) {
    size_t ahead = m->dense > 32 ? 4 : 12, row = order[MIN(at + ahead, count - 1)];
    if (m->dense > 1)
        prefetch_bytes(dense_row(m, row), m->dense * sizeof(double));
    if (m->sparse.rows) {
        __builtin_prefetch(m->sparse.starts + order[MIN(at + 2 * ahead, count - 1)]);
        column_range entries = sparse_row(m, row);
        prefetch_bytes(m->sparse.values + entries.first, entries.count * sizeof(double));
        prefetch_bytes(m->sparse.indices + entries.first, entries.count * sizeof(uint32_t));
    }
    return row;
}
