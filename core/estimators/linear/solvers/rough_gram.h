/* The Gram matrix of a wide table, to about four digits, in under half the time. It serves to choose
 * steps; exact gradients then lead those to the exact solution. */
#pragma once

#include "core/estimators/linear/solvers/linear_data.h"

/* Scaled to a unit diagonal, its eigenvalues can be trusted down to 1e-5. See linalg.h for `clearance`. */
static inline bool rough_gram_is_trusted(double clearance, size_t size) {
    return clearance * sqrt((double)size) >= 1e-5;
}

enum { ROUGH_SPEEDUP = 3 };

/* Whether it saves more than the few passes that make up for it. */
bool suits_rough_gram(const linear_data *);

/* The upper triangle of X'WX over the rows at `positions` and then, if `y` is given, the exact X'Wy.
 * `weights`, which may be NULL, has one for each position. Columns whose squares leave the range of doubles
 * give NaN. */
status rough_gram(ctx *, const linear_data *, row_set positions, const double *weights, const double *y,
                  double *gram);
