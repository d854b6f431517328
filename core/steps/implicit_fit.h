/* Fitting the implicit steps; see core/model/steps/implicit.h. */
#pragma once

#include "core/data/profile.h"
#include "core/learn/learner.h"
#include "core/model/steps/implicit.h"

/* Refuses what no step can make acceptable to the estimator, if one is chosen. */
status implicit_check(ctx *, const table *features, const learner_config *);

/* `profiles` are of the training `rows`. */
status implicit_fit(ctx *, const table *columns, row_set rows, const column_profile *profiles,
                    const learner_config *, arena *keep, implicit_steps *out);
