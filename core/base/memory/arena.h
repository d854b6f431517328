/* Memory that belongs to a lifetime and goes in one call. Every byte is charged to the budget. */
#pragma once

#include "core/base/ctx.h"

/* Several threads may allocate from one arena at once. */
typedef struct {
    budget *budget;
    pthread_mutex_t lock;
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    size_t bytes;     /* charged to the budget */
    char *next, *end; /* what is left of the block that small allocations share */
} arena;

static inline arena arena_make(budget *b) {
    return (arena){.budget = b, .lock = PTHREAD_MUTEX_INITIALIZER};
}

/* Runs the cleanups, newest first, and frees everything. The arena can then be used again. */
void arena_free(arena *);

/* A fresh arena that is freed on any return from the enclosing block. */
#define SCRATCH(name, cx)                                                                                    \
    CLEANUP(arena_free) arena name##_storage = arena_make((cx)->budget);                                     \
    arena *const name = &name##_storage

/* NULL, with the error recorded, when over budget. Allocations of 64 bytes or more start a cache line. */
void *arena_allocate(ctx *, arena *, size_t bytes, bool zeroed);

#define TRY_ALLOCATE(cx, memory, type, count, zeroed)                                                        \
    ({                                                                                                       \
        __typeof__(type) *allocated_ =                                                                       \
            arena_allocate(cx, memory, size_product(count, sizeof(type)), zeroed);                           \
        if (!allocated_)                                                                                     \
            return E_MEMORY;                                                                                 \
        allocated_;                                                                                          \
    })

/* `count` zeroed items, or returns E_MEMORY from the caller. */
#define TRY_NEW(cx, memory, type, count) TRY_ALLOCATE(cx, memory, type, count, true)

/* The same, left unset: for large arrays that are about to be filled. */
#define TRY_RAW(cx, memory, type, count) TRY_ALLOCATE(cx, memory, type, count, false)

/* A copy of `count` items. */
#define TRY_COPY(cx, memory, type, source, count)                                                            \
    ({                                                                                                       \
        size_t copied_ = (count);                                                                            \
        (__typeof__(type) *)copy_bytes(TRY_RAW(cx, memory, type, copied_), source, copied_ * sizeof(type));  \
    })

/* memcpy that allows a NULL source of no bytes. */
static inline void *copy_bytes(void *to, const void *from, size_t bytes) {
    return bytes ? __builtin_memcpy(to, from, bytes) : to;
}

/* Copies `length` bytes and adds a NUL. */
status arena_text(ctx *, arena *, const char *bytes, size_t length, const char **out);
status arena_format(ctx *, arena *, const char **out, const char *format, ...) PRINTF_LIKE(4);

/* Calls `release(thing)` when the arena is freed, or at once if that cannot be arranged. */
status arena_defer(ctx *, arena *, void (*release)(void *), void *thing);

/* Moves everything in `from` into `into`, leaving `from` empty. */
void arena_absorb(arena *into, arena *from);
