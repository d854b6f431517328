#pragma once

#include "core/estimators/linear/solvers/newton.h"
#include "core/estimators/linear/solvers/row_major.h"

/* Minimises |w|^2 / 2 plus C times the weighted hinge, or squared hinge, loss of a binary problem
 * in which every column is penalised. `point` starts at zero. It is quick on wide, sparse, well scaled
 * rows; on others it soon gives up, unconverged, for another solver to take over. */
status dual_descent_minimise(ctx *, const row_major *, const samples *, double C, bool squared,
                             const stopping_rule *, double *point, solver_report *);
