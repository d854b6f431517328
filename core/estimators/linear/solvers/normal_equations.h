/* Least squares with an L2 penalty by Cholesky's method, where that is safe. */
#pragma once

#include "core/estimators/linear/solvers/linear_data.h"

typedef struct {
    linear_data data;
    double alpha;
    const double *y; /* less its mean, when there is an intercept */
    double *solution;
    solver_report *report;
} squares_problem;

/* Below this many entries in the table, the more careful method costs nothing that matters. */
enum { FEW_ENTRIES = 100000 };

/* The upper triangle of X'WX, and then X'Wy. */
status normal_equations(ctx *, const squares_problem *, arena *keep, double **gram);

/* Each writes the solution and the rank, or else leaves `solved` false. The first takes those equations, the
 * second is for data that suits_rough_gram, and the third is for more columns than rows. */
status try_normal_equations(ctx *, const squares_problem *, const double *equations, bool *solved);
status try_rough_equations(ctx *, const squares_problem *, bool *solved);
status try_dual_equations(ctx *, const squares_problem *, bool *solved);

/* How much of column j is rounding error in the stored values, given the rows' total weight. */
double column_noise(const linear_data *, size_t j, double total_weight);
