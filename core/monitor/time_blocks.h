/* Rows that are close in time err alike, so a comparison resamples whole stretches of time. */
#pragma once

#include "core/monitor/paired_difference.h"

/* Makes the groups a few contiguous blocks of time, with about as many rows in each. `times` has one for each
 * row. Rows with the same time stay together, and so do those of a present group, at its earliest time. If
 * that leaves too few blocks for an interval, `*blocks` is 0 and the groups are left as they are. */
status time_blocks_assign(ctx *, const double *times, double confidence, arena *keep, paired_outcomes *,
                          size_t *blocks);
