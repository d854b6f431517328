/* The dual problem for a kernel matrix of low rank, K = GG'. Its conditioning hardly matters. */
#pragma once

#include "core/estimators/svm/dual.h"

/* G, row by row. Each row is followed by a 1, for the intercept. */
typedef struct {
    size_t rank;
    double *values;
} kernel_factor;

/* G starts as zeros. */
status kernel_factor_allocate(ctx *, size_t rows, size_t rank, arena *keep, kernel_factor *out);

static inline double *factor_row(const kernel_factor *f, size_t row) {
    return f->values + row * (f->rank + 1);
}

/* Replaces the problem's coefficients and gradient. `weights`, unless NULL, receives G'b. */
status low_rank_solve(ctx *, const kernel_factor *, size_t max_iterations, dual_problem *, double *weights,
                      dual_outcome *out);
