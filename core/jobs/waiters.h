/* Requests that wait for a job. They hold no thread: one timer thread ends the waits that run out. */
#pragma once

#include "core/base/ctx.h"

typedef struct waiter {
    int64_t job;
    double deadline; /* by clock_seconds */
    /* Called exactly once, from some other thread. It must not block. */
    void (*wake)(void *argument);
    void *argument;
    struct waiter *next;
} waiter;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t timer;
    bool running;
    double alarm; /* when the timer wakes unless it is signalled */
    waiter *first;
    size_t count;
} waiters;

status waiters_start(ctx *, waiters *);

/* Wakes everyone, and takes no more. */
void waiters_stop(waiters *);

/* False, with nothing done, if too many are waiting or the daemon is stopping. */
bool waiters_add(waiters *, waiter *);

void waiters_wake(waiters *, int64_t job);

/* Ends one wait early, if it is in progress. */
void waiters_release(waiters *, const waiter *);
