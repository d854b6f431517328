/* The Gram matrix of a wide table, to about four digits, in under half the time. It serves to choose
 * steps; exact gradients then lead those to the exact solution. */
#pragma once

#include "core/estimators/linear/solvers/linear_data.h"

/* Scaled to a unit diagonal, its eigenvalues can be trusted down to this. */
#define ROUGH_LEAST_EIGENVALUE 1e-5

/* Whether it saves more than the few passes that make up for it. */
bool suits_rough_gram(const linear_data *);

/* The upper triangle of X'WX and then, if `y` is given, the exact X'Wy. Columns whose squares leave the
 * range of doubles give NaN. */
status rough_gram(ctx *, const linear_data *, const double *y, double *gram);
