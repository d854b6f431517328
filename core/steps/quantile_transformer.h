/* QuantileTransformer's state. */
#pragma once

#include "core/steps/step.h"

/* How far inside 0 and 1 a share is kept, so that its normal quantile is finite. */
static const double LEAST_TAIL = 1e-7;

typedef struct {
    size_t count;
    const double *quantiles; /* ascending, at evenly spaced shares from 0 to 1 */
    bool normal;
} quantile_map;
