/* The areas under the ROC and precision-recall curves, exactly, without drawing either. */
#pragma once

#include "core/metrics/outcomes.h"

/* One of each for every judged class; NaN where undefined. Ties count half in the ROC area. */
typedef struct {
    size_t count;
    double *roc, *precision;
} areas;

status areas_compute(ctx *, const outcomes *, arena *keep, areas *out);
