/* A lock that is granted in the order asked for. A mutex is not: a thread that releases one and asks again at
 * once wins over the waiters, which are still waking, and can so keep them out for minutes. */
#pragma once

#include "core/base/common.h"

typedef struct {
    pthread_mutex_t guard;
    pthread_cond_t released;
    uint64_t next_ticket, serving;
} fair_lock;

#define FAIR_LOCK_INITIALIZER                                                                                \
    { .guard = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER }

static inline fair_lock *fair_acquire(fair_lock *lock) {
    LOCK(&lock->guard);
    for (uint64_t ticket = lock->next_ticket++; ticket != lock->serving;)
        pthread_cond_wait(&lock->released, &lock->guard);
    return lock;
}

static inline void fair_release(fair_lock *lock) {
    LOCK(&lock->guard);
    lock->serving++;
    pthread_cond_broadcast(&lock->released);
}

static inline void fair_release_held(fair_lock **held) {
    fair_release(*held);
}

/* Holds the lock until the end of the enclosing block. */
#define FAIR_LOCK(lock)                                                                                      \
    CLEANUP(fair_release_held) __attribute__((unused)) fair_lock *PASTE(held_, __LINE__) = fair_acquire(lock)
