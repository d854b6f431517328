#include "core/base/memory/resident.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/memory/pages.h"

/* The overhead that may come on top, as a share of the budget. The rest of the way to 4/3 is for the budget's
 * reserve of small blocks, and for what threads take between two checks. */
static const double FREE_SHARE = 0.15;

/* Estimates, from the soak test. The program is its code and libraries; a worker stands for the stacks of
 * its threads in all pools; a connection is libmicrohttpd's buffer and a request. */
static const size_t PROGRAM_BYTES = 14 * MIB, WORKER_BYTES = 512 * KIB, CONNECTION_BYTES = 36 * KIB;

/* Connections may take this part of the budget. */
enum { CONNECTIONS_DIVISOR = 4 };

/* A thread measures the process each time that it has asked for this part of the budget. */
enum { CHECK_DIVISOR = 128 };

/* A sanitizer's own memory swamps any budget, so there the overhead is only estimated. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
static const bool MEASURES = false;
#else
static const bool MEASURES = true;
#endif

static budget *_Atomic watched;
static size_t idle_overhead;
static int statm = -1;
static atomic_long connections;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t measured_overhead, charged;

static size_t beyond(size_t amount, size_t allowed) {
    return amount - MIN(amount, allowed);
}

static size_t free_overhead(const budget *b) {
    return (size_t)(FREE_SHARE * (double)b->limit);
}

size_t resident_smallest_limit(size_t workers) {
    size_t least = (size_t)((double)(PROGRAM_BYTES + workers * WORKER_BYTES) / (0.5 + FREE_SHARE));
    return MAX(round_up(least, MIB), 32 * MIB);
}

size_t resident_most_connections(size_t limit) {
    return limit / CONNECTIONS_DIVISOR / CONNECTION_BYTES;
}

void resident_start(size_t limit, size_t processors) {
    /* More heaps mean less waiting for malloc's locks, and more gaps that no other thread can use. */
    enum { HEAPS_PER_PROCESSOR = 8, BUDGET_PER_HEAP = 16 << 20, KEPT_DIVISOR = 8 };
    size_t heaps = HEAPS_PER_PROCESSOR * processors;
    mallopt(M_ARENA_MAX, (int)clamp_size(limit / BUDGET_PER_HEAP, 1, heaps));
    /* Scratch blocks come and go constantly, and are faster to reuse than to map again. But each heap keeps
     * up to the trim threshold for good, so together they may keep only a part of the budget. */
    size_t kept = clamp_size(limit / KEPT_DIVISOR / heaps, 256 * KIB, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_MMAP_THRESHOLD, (int)kept / 2);
    /* Or each request's first large block would make it stop to merge the small ones just freed. */
    mallopt(M_MXFAST, 0);
}

void resident_watch(budget *b, size_t workers) {
    idle_overhead = PROGRAM_BYTES + workers * WORKER_BYTES;
    b->used = b->permanent = charged = beyond(idle_overhead, free_overhead(b));
    b->is_the_process = true;
    statm = MEASURES ? open("/proc/self/statm", O_RDONLY | O_CLOEXEC) : -1;
    atomic_store(&watched, b);
}

void resident_count_connection(int change) {
    atomic_fetch_add_explicit(&connections, change, memory_order_relaxed);
}

/* The file's second number is the resident pages, and its third those of files. A mapped body is among the
 * latter, and is left out because the kernel can drop it at any time. */
static size_t resident_bytes(void) {
    char line[128] = "";
    char *rest = pread(statm, line, sizeof line - 1, 0) > 0 ? strchr(line, ' ') : NULL;
    if (!rest)
        return 0;
    size_t resident = strtoul(rest, &rest, 10), of_files = strtoul(rest, NULL, 10);
    return beyond(resident, of_files) * (size_t)getpagesize() + PROGRAM_BYTES;
}

static void return_freed_memory(void) {
    pages_trim(0);
    malloc_trim(0);
}

/* Brings the charge up to date. `coming` bytes are charged but not yet resident. Only a measurement just
 * after a trim can raise the overhead, since any other includes freed memory. */
static void charge_overhead(budget *b, size_t coming, bool refresh) {
    LOCK(&lock);
    size_t estimate = idle_overhead + (size_t)atomic_load(&connections) * CONNECTION_BYTES;
    size_t allowed = free_overhead(b), resident = resident_bytes() + coming;
    bool trims = resident > b->limit + allowed || (refresh && measured_overhead > MAX(estimate, allowed));
    if (trims) {
        return_freed_memory();
        resident = resident_bytes() + coming;
    }
    size_t overhead = beyond(resident, beyond(budget_in_use(b), charged));
    measured_overhead = trims ? overhead : MIN(measured_overhead, overhead);
    size_t due = beyond(MAX(estimate, measured_overhead), allowed);
    atomic_fetch_add(&b->used, due - charged);
    charged = due;
}

static void evict_excess(budget *b) {
    bool evicted = false;
    while (budget_in_use(b) > b->limit && b->reclaim(b->owner, 1, false))
        evicted = true;
    if (evicted)
        return_freed_memory();
}

void resident_make_room(budget *b, size_t bytes) {
    static _Thread_local size_t unchecked;
    budget *whole = atomic_load_explicit(&watched, memory_order_acquire);
    if (!whole || (unchecked += bytes) < whole->limit / CHECK_DIVISOR)
        return;
    unchecked = 0;
    charge_overhead(whole, b ? bytes : 0, false);
    if (b == whole)
        evict_excess(b);
}

void resident_tend(void) {
    budget *b = atomic_load(&watched);
    charge_overhead(b, 0, true);
    evict_excess(b);
}
