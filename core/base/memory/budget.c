#include "core/base/memory/budget.h"

#include "core/base/clock.h"
#include "core/base/memory/pages.h"
#include "core/base/memory/resident.h"

/* The small blocks of requests may go past the limit by a reserve, so that a job which fills the budget
 * cannot starve a prediction. The reserve is a part of the limit, up to a fixed size. */
static const size_t SMALL_BLOCK = 64 * KIB, RESERVE_DIVISOR = 16, LARGEST_RESERVE = 16 * MIB;

/* Even an idle daemon holds a little. Work that needs all but this part of the limit is not asked to wait. */
static const size_t IDLE_DIVISOR = 128;

static const struct timespec WAIT_STEP = {.tv_nsec = 5000000};

static bool injected_failure(budget *b) {
    return atomic_load_explicit(&b->refuse_in, memory_order_relaxed) > 0 &&
           atomic_fetch_sub(&b->refuse_in, 1) == 1;
}

bool budget_never_fits(const budget *b, size_t needed) {
    return needed > b->limit - MIN(b->limit, b->permanent + b->limit / IDLE_DIVISOR);
}

static bool charge(budget *b, size_t bytes, size_t ceiling, bool may_evict) {
    for (size_t used = atomic_load(&b->used);;) {
        size_t total = used + budget_uncharged(b) + bytes;
        if (total <= ceiling) {
            if (atomic_compare_exchange_weak(&b->used, &used, used + bytes))
                return true;
        } else if (may_evict && b->reclaim &&
                   b->reclaim(b->owner, total - ceiling, account_current()->evicts_hot)) {
            used = atomic_load(&b->used);
        } else {
            return false;
        }
    }
}

static bool wait_and_charge(budget *b, memory_account *a, size_t bytes) {
    double since = clock_seconds();
    bool charged = false;
    while (!charged && atomic_load(&a->has_priority) && !budget_never_fits(b, account_held(a) + bytes)) {
        if (clock_seconds() - since >= atomic_load(&a->patience)) {
            atomic_store(&a->patience, 0); /* or each later refusal would take as long */
            break;
        }
        atomic_store(&a->waiting_since, since);
        nanosleep(&WAIT_STEP, NULL);
        charged = charge(b, bytes, b->limit, true);
    }
    atomic_store(&a->waiting_since, 0);
    return charged;
}

static bool find_room(budget *b, memory_account *a, size_t bytes) {
    size_t spare = atomic_load_explicit(&pages_spare_bytes, memory_order_relaxed);
    if (b->is_the_process && spare && budget_in_use(b) + bytes + spare > b->limit)
        pages_trim(0);
    if (charge(b, bytes, b->limit, !budget_never_fits(b, account_held(a) + bytes)))
        return true;
    if (a->is_job)
        return wait_and_charge(b, a, bytes);
    return bytes <= SMALL_BLOCK &&
           charge(b, bytes, b->limit + MIN(b->limit / RESERVE_DIVISOR, LARGEST_RESERVE), false);
}

bool budget_take(budget *b, size_t bytes) {
    memory_account *a = account_current();
    if (bytes <= b->limit && !injected_failure(b) && find_room(b, a, bytes)) {
        account_add((long)bytes);
        resident_make_room(b, bytes);
        return true;
    }
    atomic_store(&a->needed, account_held(a) + MIN(bytes, SIZE_MAX / 2));
    return false;
}

void budget_give(budget *b, size_t bytes) {
    atomic_fetch_sub(&b->used, bytes);
    account_add(-(long)bytes);
}
