/* What the stochastic solvers do to each coefficient at each step, for one and for a run of them. */
#pragma once

#include "core/math/simd.h"

/* A step of SAG or SAGA. */
typedef struct {
    double decay;       /* from the L2 penalty */
    double memory_step; /* on the sum of the remembered gradients */
    double fresh_step;  /* on the change in this row's gradient */
    double threshold;   /* from the L1 penalty */
} averaged_step;

static inline double averaged_update(averaged_step step, double coef, double memory, double change) {
    double moved = step.decay * coef - step.memory_step * memory - step.fresh_step * change;
    double below = MIN(moved, step.threshold);
    return moved - MAX(below, -step.threshold);
}

/* The cumulative L1 penalty of Tsuruoka, Tsujii and Ananiadou (2009): shrinks a coefficient, stored
 * divided by `scale`, by what it still owes of `due`, but not past zero. */
static inline void pay_penalty(double *coef, double *paid, double due, double scale, double inverse_scale) {
    double down = *coef - (due + *paid) * inverse_scale, up = *coef + (due - *paid) * inverse_scale;
    double above = MAX(down, 0), below = MIN(up, 0);
    double shrunk = (*coef > 0 ? above : 0) + (*coef < 0 ? below : 0);
    *paid += scale * (shrunk - *coef);
    *coef = shrunk;
}

/* The sums of the coefficients' absolute values and of their squares. */
typedef struct {
    double sum, squares;
} coef_sizes;

typedef struct {
    /* coef += amount * row */
    coef_sizes (*add)(double *coef, double amount, const double *row, size_t n);
    /* `change` is in the slope of the row's loss. Also brings `memory` up to date. */
    void (*average)(averaged_step, double *coef, double *memory, double change, const double *row, size_t n);
    void (*pay)(double *coef, double *paid, double due, double scale, size_t n);
} row_update_table;

SIMD_DECLARE(row_update_table, row_updates)
