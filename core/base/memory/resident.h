/* Keeps the process's resident memory near the budget. The budget counts what is in use, but malloc also
 * keeps what was freed, separately for each of its heaps, and libraries and connections take some too. */
#pragma once

#include "core/base/memory/budget.h"

/* Tunes malloc for a budget of this size, and starts the checks below. Call it before any thread starts. */
void resident_start(size_t limit, size_t processors);

/* Call before using `bytes` more. Now and then it measures the process. If that is too large, it returns
 * freed memory to the kernel, and then evicts from the budget's caches. `b` may be NULL where evicting is not
 * safe. */
void resident_make_room(budget *b, size_t bytes);
