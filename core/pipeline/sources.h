/* Which columns of earlier datasets a transformed column was made from, and what that means for training on
 * it. They go by name, since those datasets may be gone. Within a model, core/model/lineage.h goes by
 * position. */
#pragma once

#include "core/model/steps/chain.h"
#include "core/pipeline/problem.h"

/* The table.sources of what the chain makes of `in`. */
status sources_trace(ctx *, const chain *, const table *in, arena *keep, const cJSON **out);

/* The code of the warning that a regressor's target is no longer in its original units. */
#define TRANSFORMED_TARGET "transformed_target"

/* Whether a transform changed a regressor's target and left it under its old name. */
bool sources_changed_target(const problem *);

/* The message of that warning in a model's document, or NULL. */
const char *sources_scale_warning(const cJSON *summary);

/* Refuses features that were made from the target, and warns when the model will need transformed rows or
 * give transformed values. */
status sources_review(ctx *, const problem *);
