/* Partial dependence (Friedman, 2001): the mean output over some rows, as one column is set to each value. */
#pragma once

#include "core/pipeline/evaluation_set.h"

typedef struct {
    const char *x;
    size_t resolution, max_rows, random_state;
} dependence_options;

extern const param_spec dependence_params[];

/* {feature, type, scale, rows, x, average}, and a classifier's classes. */
status dependence_describe(ctx *, evaluation_set, const dependence_options *, cJSON *into);
