/* Bytes that arrive in pieces: in memory while they are few or the budget is nearly unused, and otherwise in
 * an unnamed file. If the disk is full or read-only they stay in memory, as far as the budget allows. */
#pragma once

#include "core/base/memory/arena.h"
#include "core/base/memory/buffer.h"

typedef struct {
    const char *folder; /* where the file goes; NULL keeps everything in memory */
    buffer memory;
    arena reserved;
    char *room; /* in `reserved`, for all that is expected. While it is set, `memory` is not used */
    size_t expected;
    bool on_disk;
    int disk_error; /* the errno that sent it back to memory, or 0 */
    int file;
    size_t size, written; /* in all, and to the file */
    void *mapping;
} spool;

static inline spool spool_make(budget *b, const char *folder) {
    return (spool){.folder = folder, .memory = {.budget = b}, .reserved = arena_make(b)};
}

/* One that is freed with `keep`. */
status spool_create(ctx *, const char *folder, arena *keep, spool **out);

/* Optional, and first: says how much is likely to come, which saves copying. */
status spool_expect(ctx *, spool *, size_t size);

status spool_add(ctx *, spool *, span piece);

/* All of it, valid until spool_free. Nothing can be added afterwards. */
status spool_contents(ctx *, spool *, span *out);

/* Says that `part` of the contents will not be read again soon, so that it stops counting as resident.
 * It stays readable. Does nothing for a NULL spool, or for bytes that are not in its file. */
void spool_release(const spool *, span part);

void spool_free(spool *);
