/* Predictions made elsewhere, from a JSON body to outcomes. */
#pragma once

#include "core/base/json/params.h"
#include "core/metrics/outcomes.h"

typedef struct {
    param_value actual, predicted, scores; /* only documented here: they never become JSON nodes */
    param_value positive, classes, task, threshold;
} outside_options;

extern const param_spec outside_params[];

status outside_read(ctx *, span body, arena *keep, outcomes *out);
