/* The candidates of a search: a grid's combinations, each written into a copy of the request's recipe. */
#pragma once

#include "core/pipeline/recipe.h"

enum { MAX_CANDIDATES = 5000, MAX_AXES = 32 };

typedef struct {
    param_value grid, n_iter;
    size_t random_state;
} grid_options;

extern const param_spec grid_params[];

typedef struct {
    const cJSON *params;  /* the grid's keys, each with one value */
    const cJSON *request; /* "estimator", "params" and "steps", with those values in place */
    recipe recipe;
    const failure *error; /* why this combination is not valid; else NULL */
} candidate;

typedef struct {
    size_t count;
    candidate *items;
} candidate_list;

/* In the order written, with the last key changing fastest. At least one candidate is valid.
 * `request` comes from training_request_copy. */
status grid_expand(ctx *, const grid_options *, const cJSON *request, arena *keep, candidate_list *out);
