/* The vector loops of sequential minimal optimisation. */
#pragma once

#include "core/math/simd.h"

/* The objective's slope as a coefficient rises is gradient + rise, and as it falls gradient + fall. */
typedef struct {
    size_t count; /* a multiple of PANEL */
    double *gradient;
    const double *rise, *fall; /* +inf and -inf where a bound is in the way */
    const double *diagonal;
} slope_view;

typedef struct {
    double least_rise, greatest_fall; /* the optimum is reached when the second is no more than the first */
    size_t riser;                     /* where the first is found */
} slope_extremes;

typedef struct {
    /* gradient += step * (up - down) */
    slope_extremes (*move)(const slope_view *, double step, const double *up, const double *down);

    /* The coefficient whose fall, paired with the riser's rise, gains most. `row` is the riser's. */
    size_t (*choose_partner)(const slope_view *, const slope_extremes *, const double *row,
                             double least_curvature);
} pair_loop_table;

SIMD_DECLARE(pair_loop_table, pair_loops)
