/* Keeps the process's resident memory within 4/3 of the budget.
 *
 * The overhead is all that no request or job is charged for: the program, stacks, connections, the buffers of
 * SQLite and OpenBLAS, and the gaps in malloc's heaps. It is estimated, and measured when the process is
 * large. A fixed share of it comes on top of the budget, and the rest is charged to the budget. */
#pragma once

#include "core/base/memory/budget.h"

/* The smallest budget that leaves at least half of itself for work. */
size_t resident_smallest_limit(size_t workers);

/* How many connections a budget of this size can afford. */
size_t resident_most_connections(size_t limit);

/* Tunes malloc for a budget of this size. Call it before any thread starts. */
void resident_start(size_t limit, size_t processors);

/* Starts charging the overhead to a new budget. */
void resident_watch(budget *, size_t workers);

/* Call with 1 for a connection that opens, and -1 for one that closes. */
void resident_count_connection(int change);

/* Call before using `bytes` more. Now and then it measures the process. If that is too large, it returns
 * freed memory to the kernel, and then evicts from the budget's caches. `b` may be NULL where evicting is not
 * safe. */
void resident_make_room(budget *b, size_t bytes);

/* Call a few times a second, since the overhead also changes while nothing is allocated. */
void resident_tend(void);
