/* Where a prediction rests on input that training did not prepare it for: an unseen level, a gap, or a value
 * far out of range. */
#pragma once

#include "core/pipeline/pipeline.h"

/* In both, `bound` is what inputs_bind made of `data`. */

/* Warns of those in `rows` column by column or, if `strict`, refuses the first. */
status input_warnings_review(ctx *, const pipeline *, const table *data, const table *bound, row_set rows,
                             bool strict);

/* Those of one row, in a few words; nothing if it has none. */
void input_warnings_write_row(buffer *, const pipeline *, const table *data, const table *bound, size_t row);
