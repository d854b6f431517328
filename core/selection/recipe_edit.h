/* Changing the part of a training request that recipe_parse reads: "estimator", "params" and "steps". */
#pragma once

#include "core/base/json/json.h"

/* The training request inside an analysis's: only its keys, spelled as in training_params. */
status training_request_copy(ctx *, const cJSON *request, arena *keep, cJSON **out);

/* Those three members alone. Here and below, keys are spelled as training_request_copy spells them. */
status recipe_request_copy(ctx *, const cJSON *request, arena *keep, cJSON **out);

/* Sets each of `values` at the parameter that its key names; see the "grid" of a search. */
status recipe_request_edit(ctx *, cJSON *request, const cJSON *values);

/* Puts the members of `recipe_request` in place of the request's own. */
void recipe_request_apply(cJSON *request, const cJSON *recipe_request);
