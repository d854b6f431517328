/* Choosing the method for a dual problem. */
#pragma once

#include "core/estimators/svm/dual.h"

/* Solves from coefficients of zero. With a linear kernel, `weights` is NULL or receives the dense
 * columns' weights, which can be more exact than the coefficients would give. */
status dual_solve(ctx *, const dual_settings *, dual_problem *, double *weights, dual_outcome *out);
