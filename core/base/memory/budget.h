/* The memory budget that jobs, uploads and caches share. Work that cannot fit fails; the daemon lives. */
#pragma once

#include <stdatomic.h>

#include "core/base/common.h"

typedef struct {
    size_t limit;
    atomic_size_t used;
    const atomic_long *uncharged; /* optional: memory that is never refused, but leaves less for the rest */
    /* Optional: frees something cached, and says whether there was anything to free. */
    bool (*reclaim)(void *owner);
    void *owner;
    /* For fault tests: when positive, counts charges down and refuses the one that reaches zero. */
    atomic_long refuse_in;
} budget;

static inline size_t budget_uncharged(const budget *b) {
    long bytes = b->uncharged ? atomic_load_explicit(b->uncharged, memory_order_relaxed) : 0;
    return (size_t)MAX(bytes, 0);
}

static inline size_t budget_in_use(const budget *b) {
    return atomic_load(&b->used) + budget_uncharged(b);
}

/* Charges `bytes`, evicting cached data if need be. False when they cannot fit. */
bool budget_take(budget *, size_t bytes);
void budget_give(budget *, size_t bytes);
