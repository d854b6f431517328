/* The memory budget that jobs, uploads and caches share. Work that cannot fit fails; the daemon lives. */
#pragma once

#include "core/base/memory/account.h"

typedef struct {
    size_t limit;
    atomic_size_t used;
    const atomic_long *uncharged; /* optional: memory that is never refused, but leaves less for the rest */
    size_t permanent;             /* the part of what is in use that will never be freed */
    bool is_the_process;          /* its limit is that of the whole process, so spare pages must fit too */
    /* Optional: frees one cached thing. It frees nothing, and returns false, if all that it may free would
     * not make up the shortfall. */
    bool (*reclaim)(void *owner, size_t shortfall, bool evicts_hot);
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

/* Whether work that needs this much in all would be refused even if nothing else were running or cached. */
bool budget_never_fits(const budget *, size_t needed);

/* Charges `bytes` to the budget and the current account. Cached data is evicted only if that makes them fit.
 */
bool budget_take(budget *, size_t bytes);
void budget_give(budget *, size_t bytes);
