/* Coordinate descent on a quadratic model with an L1 penalty or a bound at zero (Friedman, Hastie
 * and Tibshirani, 2010). */
#pragma once

#include "core/estimators/linear/solvers/objective.h"

typedef struct {
    size_t size, free; /* coordinates, and how many of the first are not penalised */
    penalty penalty;   /* its L2 part is already in the gradient */
    double *point;     /* moves to the model's minimum */
    double *gradient;  /* of the smooth part, at the starting point; may be overwritten */
    double enough;     /* a sweep that gains less has nothing left to do */
    bool rough;        /* most of the gain will do */
    bool inexact;      /* the Hessian has few digits, so the last ones of the minimum are not worth seeking */
    size_t most_sweeps;
    /* Results. */
    size_t sweeps;
    bool solved;
} descent;

/* Where coordinate j does best, given the model's slope and curvature along it. */
static inline double best_coordinate(const descent *m, size_t j, double slope, double curvature) {
    if (!(curvature > 0))
        return j < m->free || fabs(slope) > m->penalty.l1 ? m->point[j] : 0;
    double pull = curvature * m->point[j] - slope;
    if (j < m->free)
        return m->point[j] - slope / curvature;
    /* The margin keeps rounding error from giving a column's twin a tiny coefficient. */
    if ((m->penalty.positive ? pull : fabs(pull)) <= m->penalty.l1 * (1 + 1e-12))
        return 0;
    return soft_threshold(pull, m->penalty.l1) / curvature;
}

/* `gram` is the model's Hessian, with both triangles. The gradient ends as that at the minimum. */
status descend_on_gram(ctx *, const double *gram, descent *);

/* The Hessian is the objective's, which is never formed. */
status descend_on_columns(ctx *, const objective *, const double *curvature, descent *);
