/* Newton steps under an L1 penalty or a bound at zero. */
#pragma once

#include "core/estimators/linear/solvers/objective.h"

typedef struct {
    const objective *o;
    arena *memory; /* its own, which it empties as it likes */
    /* Set before each step. */
    double enough; /* a sweep that gains less has nothing left to do */
    size_t most_sweeps;
    bool slow; /* the last step did poorly */
    /* Of the last step. */
    size_t sweeps;
    bool complete; /* it was solved, and left out no column that could help */
    bool used_gram;
    /* The working set, and the Hessian on it. */
    uint32_t *chosen;
    size_t count, sample;
    linear_data data;
    double *gram;
    size_t rough_steps; /* taken on a rough Gram matrix; 0 if it is exact */
} proximal;

status proximal_step(ctx *, proximal *, const double *point, const double *gradient, const double *curvature,
                     double *step);

/* Picks column 0, the columns whose `violation` is infinite, and up to `extra` of those where it is most
 * above zero, in ascending order. `complete` says that none above zero was left out. */
status choose_working_set(ctx *, const double *violation, size_t size, size_t extra, uint32_t *chosen,
                          size_t *count, bool *complete);
