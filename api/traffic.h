/* Counts of requests by route, status and duration. Each thread counts in a table of its own, so a request
 * takes no lock and shares no cache line for it. */
#pragma once

#include "core/base/memory/buffer.h"

/* Starts zeroed. */
typedef struct {
    _Atomic(struct traffic_table *) tables;
} traffic;

/* The status that a request is counted and logged with if its client left before it was answered. */
enum { CODE_ABANDONED = 499 };

struct route;

/* `route` is NULL for a request that matched none. A thread must count in one `traffic` only. */
void traffic_count(traffic *, const struct route *route, unsigned code, double seconds);

/* Appends the series, in Prometheus's text format. */
void traffic_write(traffic *, buffer *);

void traffic_free(traffic *);
