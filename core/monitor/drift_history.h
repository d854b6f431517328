/* Stored drift counts. They are kept by the minute for an hour, by the hour for two days, and by the day for
 * 90 days, so a model's history has a bounded size. Times are in seconds since 1970. */
#pragma once

#include "core/monitor/drift_counts.h"
#include "core/store/drift_records.h"

/* Adds the counts to the periods in which their last row came. They may come from any process. */
status drift_history_add(ctx *, transaction *, int64_t model, const drift_counts *);

/* Adds to `total` each period that has a row at or after `since`, from the shortest that reach so far back.
 */
status drift_history_sum(ctx *, database *, int64_t model, double since, double now, drift_counts *total);

status drift_history_expire(ctx *, transaction *, double now);
