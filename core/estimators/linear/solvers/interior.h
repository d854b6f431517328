#pragma once

#include "core/estimators/linear/solvers/newton.h"

/* A loss that is linear on each side of a target. With r = target - score, row i costs high[i] * r
 * where r is above zero and low[i] * r where it is below. */
typedef struct {
    const linear_data *data;
    const double *target, *low, *high; /* low <= 0 <= high */
    penalty penalty;
    double typical_value; /* unless 0, errors are judged against this if the objective is larger */
    double epsilon;       /* r is first moved this far towards zero; unless it is 0, no low or high may be */
    double dual_sum;      /* what the dual variables must add up to, given a free intercept */
} kinked_objective;

/* `slopes`, unless NULL, receives each row's dual variable. Iterations are added to those in `report`.
 * A fit that does not converge gives its best point, or zeros if they are better. */
status interior_minimise(ctx *, const kinked_objective *, const stopping_rule *, double *point,
                         double *slopes, solver_report *report);
