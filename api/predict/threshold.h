#pragma once

#include "core/base/json/params.h"
#include "core/metrics/outcomes.h"

typedef struct {
    param_value threshold;
} threshold_query;

extern const param_spec threshold_params[];

/* The threshold as output_class takes it, once it is known to suit the model. */
status threshold_for(ctx *, threshold_query, const output_format *, double *out);
