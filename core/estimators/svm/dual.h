/* The one problem that classification and regression both come to:
 *
 *     minimise  b'Kb / 2 - y'b + epsilon |b|_1   subject to  low <= b <= high  and a fixed sum of b.
 *
 * A classifier has y = -1 or 1, no epsilon, and one bound of each coefficient at zero. The model is
 * f(x) = the sum of b_i K(x_i, x), plus an intercept. */
#pragma once

#include "core/model/kernel/kernel.h"

typedef struct {
    size_t count;
    double epsilon;
    uint32_t *ids; /* each coefficient's point */
    double *low, *high;
    double *coef;
    double *gradient; /* Kb - y, with room for `count` rounded up to PANEL */
} dual_problem;

/* Every array is zeroed. */
status dual_allocate(ctx *, size_t count, double epsilon, arena *keep, dual_problem *out);

/* The problem in the coefficients at `positions`, with all others held still. */
status dual_subset(ctx *, const dual_problem *, const uint32_t *positions, size_t count, arena *keep,
                   dual_problem *out);

/* What the objective's slope has beyond the gradient, as coefficient i rises, or falls. */
static inline double rise_term(const dual_problem *p, size_t i) {
    return p->coef[i] >= p->high[i] ? INFINITY : p->coef[i] < 0 ? -p->epsilon : p->epsilon;
}

static inline double fall_term(const dual_problem *p, size_t i) {
    return p->coef[i] <= p->low[i] ? -INFINITY : p->coef[i] > 0 ? p->epsilon : -p->epsilon;
}

/* Neither at a bound nor zero: its point lies on the margin. */
static inline bool is_free(const dual_problem *p, size_t i) {
    return p->coef[i] > p->low[i] && p->coef[i] < p->high[i] && p->coef[i] != 0;
}

/* Where a range of intercepts is optimal, its middle. */
double dual_intercept(const dual_problem *);

typedef struct {
    const kernel_function *kernel;
    const point_set *points;
    double largest_kernel; /* a bound on any value's size */
    double scale;          /* of the targets */
    double tolerance;      /* on the worst violation of the optimality conditions */
    size_t max_iterations; /* SIZE_MAX leaves it to the solver */
    size_t cache_bytes;
    size_t sharers; /* how many problems may be sharing those bytes at once */
    bool shrinking;
} dual_settings;

typedef struct {
    size_t iterations;
    bool converged;
} dual_outcome;
