#include "core/base/memory/budget.h"

#include "core/base/memory/pages.h"

/* Small blocks may dip into a reserve, so a job that fills the budget cannot starve a prediction. */
static const size_t SMALL_BLOCK = 64 * KIB, RESERVE = 16 * MIB;

static bool injected_failure(budget *b) {
    return atomic_load_explicit(&b->refuse_in, memory_order_relaxed) > 0 &&
           atomic_fetch_sub(&b->refuse_in, 1) == 1;
}

bool budget_take(budget *b, size_t bytes) {
    if (bytes > b->limit || injected_failure(b))
        return false;
    size_t used = atomic_load(&b->used), ceiling = b->limit;
    size_t spare = atomic_load_explicit(&pages_spare_bytes, memory_order_relaxed);
    if (spare && used + budget_uncharged(b) + bytes + spare > ceiling)
        pages_trim(0);
    for (;;) {
        if (used + budget_uncharged(b) + bytes <= ceiling) {
            if (atomic_compare_exchange_weak(&b->used, &used, used + bytes))
                return true;
        } else if (b->reclaim && b->reclaim(b->owner)) {
            used = atomic_load(&b->used);
        } else if (bytes <= SMALL_BLOCK && ceiling == b->limit) {
            ceiling += RESERVE;
        } else {
            return false;
        }
    }
}

void budget_give(budget *b, size_t bytes) {
    atomic_fetch_sub(&b->used, bytes);
}
