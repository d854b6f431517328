#pragma once

#include "core/base/json/params.h"
#include "core/metrics/outcomes.h"

typedef struct {
    param_value threshold;
} threshold_query;

extern const param_spec threshold_params[];

/* The threshold in effect: the one asked for, if it suits the model, else the model's own, else NaN. */
status threshold_for(ctx *, threshold_query, const output_format *, double *out);
