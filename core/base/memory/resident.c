#include "core/base/memory/resident.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory/pages.h"

/* A container is assumed to have 4/3 of the budget. The margin is for what threads take between two checks.
 */
static const double HIGHEST_SHARE = 1.15;

/* A thread measures the process each time that it has asked for this part of the budget. */
enum { CHECK_DIVISOR = 64 };

/* Under this budget the program itself is most of the process, and there is nothing to gain. A sanitizer's
 * own memory swamps any budget. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const size_t SMALLEST_WATCHED = SIZE_MAX;
#else
static const size_t SMALLEST_WATCHED = 32 * MIB;
#endif

static size_t highest, check_interval = SIZE_MAX;
static int statm = -1;

void resident_start(size_t limit, size_t processors) {
    /* Scratch blocks come and go constantly, and are faster to reuse than to map again. But each of glibc's
     * heaps keeps up to the trim threshold for good, so together they may keep only a part of the budget. */
    enum { HEAPS_PER_PROCESSOR = 8, KEPT_DIVISOR = 8 };
    size_t kept = clamp_size(limit / KEPT_DIVISOR / (HEAPS_PER_PROCESSOR * processors), 256 * KIB, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_MMAP_THRESHOLD, (int)kept / 2);
    /* Or each request's first large block would make it stop to merge the small ones just freed. */
    mallopt(M_MXFAST, 0);
    if (limit < SMALLEST_WATCHED)
        return;
    highest = (size_t)(HIGHEST_SHARE * (double)limit);
    check_interval = limit / CHECK_DIVISOR;
    statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

/* How far past the mark `bytes` more would take the process. The file's second number is its resident pages.
 */
static size_t excess(size_t bytes) {
    char line[128] = "";
    const char *second = pread(statm, line, sizeof line - 1, 0) > 0 ? strchr(line, ' ') : NULL;
    size_t total = second ? strtoul(second, NULL, 10) * (size_t)getpagesize() + bytes : 0;
    return total - MIN(total, highest);
}

static void return_freed_memory(void) {
    pages_trim(0);
    malloc_trim(0);
}

void resident_make_room(budget *b, size_t bytes) {
    static _Thread_local size_t unchecked;
    if (statm < 0 || (unchecked += bytes) < check_interval)
        return;
    unchecked = 0;
    if (!excess(bytes))
        return;
    return_freed_memory();
    size_t over = b && b->reclaim ? excess(bytes) : 0;
    if (!over)
        return;
    size_t used = budget_in_use(b), target = used - MIN(used, over);
    while (budget_in_use(b) > target && b->reclaim(b->owner, 1, false)) {
    }
    if (budget_in_use(b) < used)
        return_freed_memory();
}
