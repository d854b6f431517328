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

/* Refuses features that were made from the target, and warns when the model will need transformed rows or
 * give transformed values. */
status sources_review(ctx *, const problem *);
