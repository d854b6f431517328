/* Which category columns a model takes as free text. It keeps no levels for those: see column.is_text. */
#pragma once

#include "core/pipeline/recipe.h"

/* For each column of `data`, whether a step of the recipe, or of one of its members, reads it as text. A
 * recipe with no estimator also reads the columns of sentences that no step names, since the automatic model
 * will add a step for them. */
status text_inputs_find(ctx *, const recipe *, const table *data, arena *keep, bool **is_text);

/* `out` is `features`, which are columns of `data`, with is_text set. */
status text_inputs_mark(ctx *, const recipe *, const table *data, const table *features, arena *keep,
                        table *out);

/* Whether some of `features` hold sentences that none of `steps` takes. A TfidfVectorizer with no "columns",
 * added after those steps, would take just these. */
status text_inputs_lack_step(ctx *, step_list steps, const table *data, const table *features, bool *out);
