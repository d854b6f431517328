/* Ordering doubles. None of these accept NaN. */
#pragma once

#include "core/base/ctx.h"

/* Ascending and stable, in linear time. `companions`, unless NULL, moves along with `values`. */
status sort_reals(ctx *, double *values, uint32_t *companions, size_t count);

/* NumPy's default quantile, which interpolates. Reorders `values`. NaN if there are none. */
double quantile_of(double *values, size_t count, double fraction);

/* Moves the values that are not NaN to the front, and returns how many there are. */
size_t drop_missing(double *values, size_t count);

/* How many of the ascending `values` are below `limit`. */
size_t count_below(const double *values, size_t count, double limit);

/* The same for each of `n` limits, several times as fast as one by one. */
void count_below_each(const double *values, size_t count, const double *limits, size_t n, uint32_t *out);
