/* How to fit a pipeline: the steps and the estimator that a request names, with checked parameters. */
#pragma once

#include "core/estimators/registry.h"

enum { MAX_STEPS = 100 };

typedef struct {
    const step *step;
    const void *params;
    const cJSON *in_effect; /* every parameter, defaults included */
    const cJSON *columns;   /* a list of names; NULL for all of the step's types */
} step_config;

typedef struct {
    const step_config *items;
    size_t count;
} step_list;

typedef struct {
    step_list steps;
    learner_config learner;
} recipe;

/* Reads "steps", "estimator" and "params" from a request, which must outlive the recipe, and ignores
 * its other keys. `learner.estimator` is NULL if the request names none. */
status recipe_parse(ctx *, const cJSON *request, arena *keep, recipe *out);

/* The keys of one item of "steps". */
extern const param_spec step_item_params[];

#define STEPS_PARAM(owner)                                                                                   \
    MIXED(owner, steps, FORM_LIST | FORM_NULL), .item_forms = FORM_OBJECT, .members = step_item_params

/* `given` is the "steps" list, or NULL. */
status steps_parse(ctx *, const cJSON *given, arena *keep, step_list *out);

/* [{step, params, columns}] */
cJSON *steps_to_json(step_list);
