/* The memory of one request or job. The budget uses it to tell work that can never fit from work that is only
 * short of room for now, and to decide what the work may evict.
 *
 * Each thread has a current account, because cJSON's allocator takes no argument. The threads of a parallel
 * loop share the account of the thread that started the loop. */
#pragma once

#include <stdatomic.h>

#include "core/base/common.h"

/* Starts zeroed. */
typedef struct {
    atomic_long held;        /* the bytes that it has allocated, and the cached data that it is using */
    atomic_size_t needed;    /* `held` plus the size asked for, when the budget last refused it */
    atomic_uint json_losses; /* see json_memory.h */
    bool is_job;
    bool is_serving; /* it predicts, so the models that it uses count as hot */
    bool evicts_hot; /* it may evict hot models; see cache.h */
    /* Work that has priority waits up to `patience` seconds for memory before it is refused. */
    atomic_bool has_priority;
    _Atomic double patience;
    _Atomic double waiting_since; /* by clock_seconds; 0 unless it is waiting */
} memory_account;

/* Never NULL: a thread that works for no request or job has an account of its own. */
memory_account *account_current(void);

/* Returns the account that was current before. */
memory_account *account_switch(memory_account *);

static inline void account_restore(memory_account **previous) {
    account_switch(*previous);
}

/* Makes an account current until the end of the enclosing block. */
#define USE_ACCOUNT(account)                                                                                 \
    CLEANUP(account_restore)                                                                                 \
    __attribute__((unused)) memory_account *PASTE(previous_, __LINE__) = account_switch(account)

static inline void account_add(long bytes) {
    atomic_fetch_add_explicit(&account_current()->held, bytes, memory_order_relaxed);
}

static inline size_t account_held(const memory_account *a) {
    return (size_t)MAX(atomic_load(&a->held), 0);
}
