/* A growing run of bytes, charged to the budget.
 * A failed write is remembered rather than returned, so a writer checks once, with buffer_status. */
#pragma once

#include <string.h>

#include "core/base/memory/arena.h"
#include "core/base/text/text.h"

typedef struct {
    budget *budget;
    char *data;
    size_t size, capacity;
    size_t refused; /* the growth that did not fit, or 0 */
} buffer;

void buffer_free(buffer *);
#define BUFFER(name, cx) CLEANUP(buffer_free) buffer name = {.budget = (cx)->budget}

bool buffer_grow(buffer *, size_t more);

/* Room for `more` bytes after the contents, or NULL. The caller adds what it wrote to `size`. */
static inline char *buffer_room(buffer *b, size_t more) {
    return more < b->capacity - b->size || buffer_grow(b, more) ? b->data + b->size : NULL;
}

static inline void buffer_add(buffer *b, const void *bytes, size_t count) {
    char *room = buffer_room(b, count);
    if (room) {
        copy_bytes(room, bytes, count);
        b->size += count;
    }
}

static inline void buffer_char(buffer *b, char c) {
    buffer_add(b, &c, 1);
}

static inline void buffer_text(buffer *b, const char *text) {
    buffer_add(b, text, strlen(text));
}

void buffer_format(buffer *, const char *format, ...) PRINTF_LIKE(2);

/* The contents with a NUL after them; valid until the next write. */
const char *buffer_string(buffer *);

static inline span buffer_span(const buffer *b) {
    return (span){b->data ? b->data : "", b->size};
}

/* E_MEMORY if any write has failed. */
status buffer_status(ctx *, const buffer *);

/* Hands the contents to `keep` without copying them, and leaves the buffer empty. */
status buffer_keep(ctx *, buffer *, arena *keep, void **contents);
