/* The memory budget that jobs, uploads and caches share. Work that cannot fit fails; the daemon lives. */
#pragma once

#include <stdatomic.h>

#include "core/base/common.h"

typedef struct {
    size_t limit;
    atomic_size_t used;
    /* Optional: frees something cached, and says whether there was anything to free. */
    bool (*reclaim)(void *owner);
    void *owner;
    /* For fault tests: when positive, counts charges down and refuses the one that reaches zero. */
    atomic_long refuse_in;
} budget;

/* Charges `bytes`, evicting cached data if need be. False when they cannot fit. */
bool budget_take(budget *, size_t bytes);
void budget_give(budget *, size_t bytes);
