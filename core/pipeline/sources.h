/* Which columns of earlier datasets a transformed column was made from, and what that means for training on
 * it. They go by name, since those datasets may be gone. Within a model, core/model/lineage.h goes by
 * position. */
#pragma once

#include "core/model/steps/chain.h"
#include "core/pipeline/problem.h"

/* The table.sources of what the chain makes of `in`. */
status sources_trace(ctx *, const chain *, const table *in, arena *keep, const cJSON **out);

/* Refuses features that were made from the target, and warns when the model will need transformed rows. */
status sources_review(ctx *, const problem *);
