/* The minimum of a smooth function of one variable that falls and then rises. */
#pragma once

#include "core/base/ctx.h"

typedef status (*scalar_function)(ctx *, void *argument, double x, double *value);

typedef struct {
    double low, high;
    double start, step; /* a guess, and roughly how far off it may be */
    double tolerance;   /* relative to |x| + step */
} search_range;

status minimise_scalar(ctx *, scalar_function, void *argument, search_range, double *best);
