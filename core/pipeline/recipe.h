/* How to fit a pipeline: the steps and the estimator that a request names, with checked parameters. */
#pragma once

#include "core/data/profile.h"
#include "core/estimators/registry.h"
#include "core/steps/registry.h"

typedef struct recipe {
    step_list steps;
    learner_config learner;
    column_visitor each_feature; /* shares the fit's first pass over the problem's features */
} recipe;

/* Reads "steps", "estimator" and "params" from a request, which must outlive the recipe, and ignores
 * its other keys. `learner.estimator` is NULL if the request names none. */
status recipe_parse(ctx *, const cJSON *request, arena *keep, recipe *out);
