/* Every step by name, and the "steps" of a request. */
#pragma once

#include "core/steps/step.h"

/* Names match ignoring case and underscores. The error is at the field "step". */
status step_find(ctx *, const char *name, const step **out);

/* {name, summary, differences, takes, params} */
cJSON *step_to_json(const step *);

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

/* The keys of one item of "steps". */
extern const param_spec step_item_params[];

#define STEPS_PARAM(owner)                                                                                   \
    MIXED(owner, steps, FORM_LIST | FORM_NULL), .item_forms = FORM_OBJECT, .members = step_item_params

/* `given` is the "steps" list, or NULL. */
status steps_parse(ctx *, const cJSON *given, arena *keep, step_list *out);

/* [{step, params, columns}] */
cJSON *steps_to_json(step_list);
