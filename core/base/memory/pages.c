#include "core/base/memory/pages.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "core/base/clock.h"

enum { MOST_SPARES = 32 };
static const size_t MOST_SPARE_BYTES = 512 * MIB;

/* Below this total, mapping a new block unmaps no spares. A job would otherwise keep losing the ones it needs
 * next. */
static const size_t SLACK = 32 * MIB;

/* Block sizes are multiples of this, which every page size divides. */
static const size_t GRAIN = 64 * KIB;

/* The kernel aligns a mapping that is a multiple of this, so all of it can be huge pages. */
static const size_t HUGE_PAGE = 2 * MIB;

/* AddressSanitizer could not see a spare being used after it was freed. */
#ifdef __SANITIZE_ADDRESS__
static const bool KEEPS_SPARES = false;
#else
static const bool KEEPS_SPARES = true;
#endif

typedef struct {
    char *pages;
    size_t size; /* 0 for none */
    double since;
} spare;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static spare spares[MOST_SPARES];
atomic_size_t pages_spare_bytes;

/* Removes the smallest spare that holds `size` bytes and was given by the time `latest`. */
static spare take_spare(size_t size, double latest) {
    LOCK(&lock);
    spare *best = NULL, taken = {0};
    for (spare *s = spares; s < spares + MOST_SPARES; s++)
        if (s->size >= size && s->since <= latest && (!best || s->size < best->size))
            best = s;
    if (best)
        SWAP(*best, taken);
    atomic_fetch_sub(&pages_spare_bytes, taken.size);
    return taken;
}

/* With the lock. Merges adjacent spares into `given`, so that a split block becomes whole again.
 */
static void join_neighbours(spare *given) {
    for (spare *s = spares; s < spares + MOST_SPARES; s++) {
        if (!s->size || (s->pages + s->size != given->pages && given->pages + given->size != s->pages))
            continue;
        *given = (spare){MIN(s->pages, given->pages), s->size + given->size, given->since};
        *s = (spare){0};
    }
}

static bool keep_spare(spare given) {
    LOCK(&lock);
    spare *empty = spares;
    while (empty < spares + MOST_SPARES && empty->size)
        empty++;
    if (empty == spares + MOST_SPARES || atomic_load(&pages_spare_bytes) + given.size > MOST_SPARE_BYTES)
        return false;
    atomic_fetch_add(&pages_spare_bytes, given.size);
    join_neighbours(&given);
    *empty = given;
    return true;
}

static void unmap_spares(size_t bytes, double latest) {
    for (spare s; bytes && (s = take_spare(1, latest)).size; bytes -= MIN(bytes, s.size))
        munmap(s.pages, s.size);
}

void pages_give(void *pages, size_t size) {
    size = round_up(size, GRAIN);
    if (!KEEPS_SPARES || !keep_spare((spare){pages, size, clock_seconds()}))
        munmap(pages, size);
}

static spare map_fresh(size_t size) {
    if (size + atomic_load(&pages_spare_bytes) > SLACK)
        unmap_spares(size, INFINITY);
    size = round_up(size, HUGE_PAGE);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return (spare){0};
    madvise(pages, size, MADV_HUGEPAGE);
    return (spare){pages, size};
}

void *pages_take(size_t size, bool zeroed) {
    size = round_up(size, GRAIN);
    spare s = take_spare(size, INFINITY);
    if (!s.size)
        s = map_fresh(size);
    else if (zeroed)
        memset(s.pages, 0, size);
    if (s.size > size)
        pages_give(s.pages + size, s.size - size);
    return s.pages;
}

void pages_trim(double seconds) {
    unmap_spares(SIZE_MAX, clock_seconds() - seconds);
}
