/* Permutation importance (Breiman, 2001): how much worse a metric gets when one input column is shuffled. */
#pragma once

#include "core/pipeline/evaluation_set.h"

typedef struct {
    const char *scoring, *features;
    size_t n_repeats, random_state;
    param_value max_rows;
} importance_options;

extern const param_spec importance_params[];

/* {scoring, score, rows, n_repeats, importances: [{feature, mean, std, values}]}, most important first. */
status importance_describe(ctx *, evaluation_set, const importance_options *, cJSON *into);
