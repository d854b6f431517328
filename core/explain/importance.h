/* How much each input column matters. Permutation importance (Breiman, 2001) is how much worse a metric gets
 * when the column is shuffled. The other method is the mean size of the column's contributions. */
#pragma once

#include "core/pipeline/evaluation_set.h"

enum { IMPORTANCE_PERMUTATION, IMPORTANCE_SHAP };

typedef struct {
    int method;
    const char *scoring, *features;
    size_t n_repeats, random_state;
    param_value max_rows;
} importance_options;

extern const param_spec importance_params[];

/* {method, rows, importances: [{feature, mean, std}]}, most important first, and the method's own members. */
status importance_describe(ctx *, evaluation_set, const importance_options *, cJSON *into);
