#include "core/base/json/json_memory.h"

#include <malloc.h>
#include <stdlib.h>

#include "core/base/memory/resident.h"

enum { REPORTED_AT_ONCE = 32768, MALLOC_OVERHEAD = 8, TRIMMED_AFTER = 16 << 20 };

_Alignas(64) atomic_long json_bytes_held;

/* glibc keeps small freed blocks for their thread, so each thread would stay as large as its largest tree. */
static void trim_after_fall(long held) {
    static atomic_long peak;
    long highest = atomic_load(&peak);
    bool fell = held < highest - TRIMMED_AFTER;
    if ((fell || held > highest) && atomic_compare_exchange_strong(&peak, &highest, held) && fell)
        malloc_trim(0);
}

/* Threads would fight over a count that changed with every node. */
static void count(long bytes) {
    static _Thread_local long unreported;
    unreported += bytes;
    if (labs(unreported) >= REPORTED_AT_ONCE) {
        trim_after_fall(atomic_fetch_add(&json_bytes_held, unreported) + unreported);
        account_add(unreported);
        resident_make_room(NULL, (size_t)MAX(unreported, 0));
        unreported = 0;
    }
}

void *json_allocate(size_t bytes) {
    void *block = malloc(bytes);
    if (block)
        count((long)malloc_usable_size(block) + MALLOC_OVERHEAD);
    else
        atomic_fetch_add(&account_current()->json_losses, 1);
    return block;
}

void json_deallocate(void *block) {
    if (block)
        count(-(long)malloc_usable_size(block) - MALLOC_OVERHEAD);
    free(block);
}

/* The hooks are global, so they are set before any thread starts. */
__attribute__((constructor)) static void install_allocator(void) {
    cJSON_InitHooks(&(cJSON_Hooks){json_allocate, json_deallocate});
}

status json_check_whole(ctx *cx) {
    if (atomic_load(&account_current()->json_losses) == 0)
        return OK;
    return fail(cx, E_MEMORY,
                "The machine ran out of memory. Try again, and check that it has all of --memory.");
}
