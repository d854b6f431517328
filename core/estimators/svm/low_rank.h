/* The dual problem for a kernel matrix of low rank, K = GG'. Its conditioning hardly matters. */
#pragma once

#include "core/estimators/svm/dual.h"

/* G, column by column. */
typedef struct {
    size_t rank;
    double *values;
} kernel_factor;

/* Replaces the problem's coefficients and gradient. `weights`, unless NULL, receives G'b. */
status low_rank_solve(ctx *, const kernel_factor *, size_t max_iterations, dual_problem *, double *weights,
                      dual_outcome *out);
