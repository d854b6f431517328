/* A row's reasons: its largest contributions, whichever their sign. */
#pragma once

#include "core/explain/contributions.h"

/* Writes `count` reasons for each row, the largest first and the earlier input on a tie: the inputs'
 * positions, and their contributions. `count` is at most the number of inputs. The rest is as for
 * explain_rows. */
status reasons_find(ctx *, const explainer *, const table *bound, row_set rows, const double *outputs,
                    size_t count, uint32_t *inputs, double *contributions);

/* Each input's mean absolute contribution over `rows`, and the standard deviation about that mean. */
status contributions_summarise(ctx *, const explainer *, const table *bound, row_set rows, double *means,
                               double *deviations);
