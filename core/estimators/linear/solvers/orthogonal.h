/* Least squares with an L2 penalty by QR, however ill-conditioned the matrix is. */
#pragma once

#include "core/estimators/linear/solvers/normal_equations.h"

/* `equations` are a tall table's normal ones, and are destroyed; NULL for more columns than rows. */
status solve_orthogonally(ctx *, const squares_problem *, double *equations);
