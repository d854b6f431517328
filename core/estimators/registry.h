/* Every estimator, by name. */
#pragma once

#include "core/learn/learner.h"

#define ESTIMATOR(name) extern const estimator name##_estimator;
#include "core/estimators/registry.def"
#undef ESTIMATOR

extern const estimator *const estimators[];
extern const size_t estimator_count;

/* Names match ignoring case and underscores. NULL if there is none. */
const estimator *estimator_find(const char *name);

/* From an "estimator" name and its "params" (or NULL), which are also the fields that errors name. */
status registry_configure(ctx *, const char *name, const cJSON *params, arena *keep, learner_config *out);

/* A parameter that is itself an estimator: {"estimator": name, "params": {...}}. Its field is a
 * learner_config, whose `estimator` is NULL when the parameter is null. */
#define NESTED(owner, field)                                                                                 \
    PARAM_FIELD(owner, field, learner_config), .storage = STORE_VALUE, .forms = FORM_OBJECT | FORM_NULL,     \
                                               .members = nested_params, .parse = registry_parse_nested
extern const param_spec nested_params[];
status registry_parse_nested(ctx *, const param_value *, arena *keep, void *field);

/* Adds the fitted attributes: those in the record, and those of its trainer, if fitd has that trainer. */
status estimator_describe_fit(ctx *, const predictor *, cJSON *fitted);

/* {name, task, summary, differences, params} */
cJSON *estimator_to_json(const estimator *);

const char *estimator_task(const estimator *);
