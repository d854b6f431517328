/* Stored drift counts. They are kept by the minute for an hour, by the hour for two days, and by the day for
 * 90 days, so a model's history has a bounded size. Times are in seconds since 1970. */
#pragma once

#include "core/monitor/drift_counts.h"
#include "core/store/drift_records.h"

/* Adds the counts to the periods in which their last row came. They may come from any process. */
status drift_history_add(ctx *, transaction *, int64_t model, const drift_counts *);

/* From `since`, and before `until`. How long before `now` it starts decides the length of its periods. */
typedef struct {
    double since, until, now;
} drift_window;

/* Counts cannot be divided, so a window takes the whole of a period in which it starts or ends. */
bool drift_window_holds(drift_window, const drift_counts *);

typedef status (*drift_counts_visitor)(ctx *, const drift_counts *, void *argument);

/* A visitor that adds to the drift_counts at `total`. */
status drift_add_to_total(ctx *, const drift_counts *, void *total);

/* Visits the periods that the window holds, of the shortest length that is kept so far back. */
status drift_history_visit(ctx *, database *, int64_t model, drift_window, drift_counts_visitor,
                           void *argument);

status drift_history_expire(ctx *, transaction *, double now);
