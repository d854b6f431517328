#include "core/base/memory/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory/pages.h"

enum { CACHE_LINE = 64, ALIGNMENT = 16 };
static const size_t SHARED_BLOCK = 16 * KIB, SMALLEST_MAPPED = MIB;

/* Under AddressSanitizer every allocation has a block of its own, and the padding around it is out of
 * bounds, so that an overrun of one byte shows. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
static const size_t LARGEST_SHARED = 0;
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
static const size_t LARGEST_SHARED = 4 * KIB;
#endif

typedef struct arena_block {
    struct arena_block *next;
    size_t size; /* as charged */
} arena_block;

typedef struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *);
    void *thing;
} arena_cleanup;

static char *align_to(char *at, size_t alignment) {
    return at + (-(uintptr_t)at & (alignment - 1));
}

static bool is_mapped(size_t size) {
    return size >= SMALLEST_MAPPED;
}

/* Adds a block and returns its `bytes` of room. */
static char *add_block(arena *a, size_t bytes, bool zeroed) {
    size_t size = MIN(bytes, SIZE_MAX / 2) + sizeof(arena_block) + CACHE_LINE - ALIGNMENT;
    if (!budget_take(a->budget, size))
        return NULL;
    arena_block *block = is_mapped(size) ? pages_take(size, zeroed) : malloc(size);
    if (!block) {
        budget_give(a->budget, size);
        return NULL;
    }
    *block = (arena_block){.next = a->blocks, .size = size};
    a->blocks = block;
    a->bytes += size;
    char *room = align_to((char *)(block + 1), CACHE_LINE);
    if (is_mapped(size))
        return room;
    ASAN_POISON_MEMORY_REGION(block + 1, room - (char *)(block + 1));
    ASAN_POISON_MEMORY_REGION(room + bytes, (char *)block + size - (room + bytes));
    return zeroed ? memset(room, 0, bytes) : room;
}

static char *take_shared(arena *a, size_t bytes, bool zeroed) {
    char *at = a->next ? align_to(a->next, bytes >= CACHE_LINE ? CACHE_LINE : ALIGNMENT) : NULL;
    if (!at || bytes > (size_t)(a->end - at)) {
        at = add_block(a, SHARED_BLOCK, false);
        if (!at)
            return NULL;
        a->end = at + SHARED_BLOCK;
    }
    a->next = at + bytes;
    return zeroed ? memset(at, 0, bytes) : at;
}

void *arena_allocate(ctx *cx, arena *a, size_t bytes, bool zeroed) {
    LOCK(&a->lock);
    char *room = bytes < LARGEST_SHARED ? take_shared(a, bytes, zeroed) : add_block(a, bytes, zeroed);
    if (!room)
        status_ignore(fail_out_of_memory(cx, bytes));
    return room;
}

void arena_free(arena *a) {
    for (arena_cleanup *cleanup = a->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->thing);
    size_t freed = 0;
    for (arena_block *block = a->blocks, *next; block; block = next) {
        next = block->next;
        freed += block->size;
        if (is_mapped(block->size))
            pages_give(block, block->size);
        else
            free(block);
    }
    if (freed)
        budget_give(a->budget, freed);
    *a = arena_make(a->budget);
}

status arena_text(ctx *cx, arena *a, const char *bytes, size_t length, const char **out) {
    char *copy = TRY_RAW(cx, a, char, length + 1);
    copy_bytes(copy, bytes, length);
    copy[length] = '\0';
    *out = copy;
    return OK;
}

status arena_format(ctx *cx, arena *a, const char **out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = TRY_RAW(cx, a, char, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    *out = text;
    return OK;
}

status arena_defer(ctx *cx, arena *a, void (*release)(void *), void *thing) {
    arena_cleanup *cleanup = arena_allocate(cx, a, sizeof *cleanup, false);
    if (!cleanup) {
        release(thing);
        return E_MEMORY;
    }
    LOCK(&a->lock);
    *cleanup = (arena_cleanup){.next = a->cleanups, .release = release, .thing = thing};
    a->cleanups = cleanup;
    return OK;
}

void arena_absorb(arena *into, arena *from) {
    LOCK(&into->lock);
    arena_block **last_block = &from->blocks;
    while (*last_block)
        last_block = &(*last_block)->next;
    *last_block = into->blocks;
    into->blocks = from->blocks;
    into->bytes += from->bytes;

    arena_cleanup **last_cleanup = &from->cleanups;
    while (*last_cleanup)
        last_cleanup = &(*last_cleanup)->next;
    *last_cleanup = into->cleanups;
    into->cleanups = from->cleanups;
    *from = arena_make(from->budget);
}
