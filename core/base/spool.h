/* Bytes that arrive in pieces: in memory while they are few, and in an unnamed file after that. */
#pragma once

#include "core/base/buffer.h"

typedef struct {
    const char *folder; /* where the file goes */
    buffer memory;
    bool on_disk;
    int file;
    size_t size;
    void *mapping;
} spool;

static inline spool spool_make(budget *b, const char *folder) {
    return (spool){.folder = folder, .memory = {.budget = b}};
}

/* Optional: says how much is coming, which saves copying. */
status spool_expect(ctx *, spool *, size_t size);

status spool_add(ctx *, spool *, span piece);

/* All of it, valid until spool_free. Nothing can be added afterwards. */
status spool_contents(ctx *, spool *, span *out);

/* Says that `part` of the contents will not be read again soon, so that it stops counting as resident.
 * It stays readable. Does nothing for a NULL spool, or for bytes that are not in its file. */
void spool_release(const spool *, span part);

void spool_free(spool *);
