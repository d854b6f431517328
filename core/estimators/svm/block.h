/* The dual problem in a few hundred coefficients, whose kernel matrix is at hand. */
#pragma once

#include "core/estimators/svm/dual.h"

typedef struct {
    const double *matrix; /* `count` rows, each padded to a multiple of PANEL */
    bool convex;
    double tolerance;
    size_t max_iterations;
    /* Results. Effort counts all work in units of one iteration. */
    size_t iterations, effort;
} block_work;

/* Improves the coefficients in place. It may stop short of the tolerance, and so always returns soon. */
status block_solve(ctx *, dual_problem *, block_work *);
