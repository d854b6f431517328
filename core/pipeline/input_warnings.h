/* Where a prediction rests on something that the request did not supply: an unseen level or a gap. */
#pragma once

#include "core/pipeline/pipeline.h"

/* In both, `bound` is what inputs_bind made of `data`. */

/* Warns of them column by column or, if `strict`, refuses the first. */
status input_warnings_review(ctx *, const pipeline *, const table *data, const table *bound, bool strict);

/* Those of one row, in a few words; nothing if it has none. */
void input_warnings_write_row(buffer *, const pipeline *, const table *data, const table *bound, size_t row);
