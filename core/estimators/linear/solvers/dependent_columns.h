#pragma once

#include "core/estimators/linear/solvers/passes.h"

/* From X'WX and then X'Wy in `gram`, which is destroyed, makes the square matrix `reduced`, one larger
 * and zeroed beforehand: rows with the same least squares solutions as [X y], and only the first of
 * them in the constant column. `found` is false unless every column is either well clear of the others
 * or an exact combination of them. */
status reduce_dependent_columns(ctx *, const linear_data *, double *gram, double *reduced, bool *found);
