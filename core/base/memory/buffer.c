#include "core/base/memory/buffer.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const size_t LONG_BUFFER = 4 * MIB;

/* Huge pages fault in much faster. The advice must cover the block's whole mapping: realloc cannot move a
 * mapping that advice has split.
 */
static void ask_for_huge_pages(char *data) {
    size_t before = (uintptr_t)data % (size_t)getpagesize();
    madvise(data - before, before + malloc_usable_size(data), MADV_HUGEPAGE);
}

void buffer_free(buffer *b) {
    if (b->capacity)
        budget_give(b->budget, b->capacity);
    free(b->data);
    *b = (buffer){.budget = b->budget};
}

bool buffer_grow(buffer *b, size_t more) {
    if (b->refused)
        return false;
    /* One byte is always spare, for the NUL of buffer_string. */
    size_t needed = more < SIZE_MAX / 2 ? b->size + more + 1 : SIZE_MAX;
    size_t capacity = MAX(needed, MAX(b->capacity + b->capacity / 2, KIB));
    size_t growth = capacity - b->capacity;
    if (budget_take(b->budget, growth)) {
        char *data = realloc(b->data, capacity);
        if (data) {
            if (capacity > LONG_BUFFER)
                ask_for_huge_pages(data);
            b->data = data;
            b->capacity = capacity;
            return true;
        }
        budget_give(b->budget, growth);
    }
    b->refused = growth;
    return false;
}

void buffer_format(buffer *b, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_room(b, length);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, length + 1, format, arguments);
    va_end(arguments);
    b->size += length;
}

const char *buffer_string(buffer *b) {
    if (!b->data)
        return "";
    b->data[b->size] = '\0';
    return b->data;
}

status buffer_status(ctx *cx, const buffer *b) {
    return b->refused ? fail_out_of_memory(cx, b->refused) : OK;
}

static void release_kept(void *kept) {
    buffer_free(kept);
}

status buffer_keep(ctx *cx, buffer *b, arena *keep, void **contents) {
    TRY(buffer_status(cx, b));
    buffer *kept = TRY_COPY(cx, keep, buffer, b, 1);
    *b = (buffer){.budget = b->budget};
    *contents = kept->data;
    TRY(arena_defer(cx, keep, release_kept, kept));
    LOCK(&keep->lock);
    keep->bytes += kept->capacity;
    return OK;
}
