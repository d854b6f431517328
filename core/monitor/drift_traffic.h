/* Reading a watched model's counts part by part, to add them up over any window or by period. */
#pragma once

#include "core/monitor/drift_history.h"
#include "core/monitor/drift_watch.h"

/* Visits the window's counts, stored or still in memory, in no order. The model must have a reference. */
status drift_watch_visit(ctx *, drift_watch *, const entry *, drift_window, drift_counts_visitor,
                         void *argument);
