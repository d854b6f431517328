#include "core/jobs/waiters.h"

#include <math.h>

#include "core/base/clock.h"

enum { MAX_WAITERS = 1024 };

static void wake_one(waiters *w, waiter **link) {
    waiter *one = *link;
    *link = one->next;
    w->count--;
    one->wake(one->argument);
}

/* With the lock held: wakes those of `job` and those due by `now`. Returns the next deadline. */
static double wake_due(waiters *w, int64_t job, double now) {
    double next = INFINITY;
    for (waiter **link = &w->first; *link;) {
        waiter *one = *link;
        if (one->job == job || one->deadline <= now) {
            wake_one(w, link);
        } else {
            next = fmin(next, one->deadline);
            link = &one->next;
        }
    }
    return next;
}

static void *run_timer(void *argument) {
    waiters *w = argument;
    LOCK(&w->lock);
    while (w->running) {
        double next = w->alarm = fmin(wake_due(w, 0, clock_seconds()), clock_seconds() + 3600);
        struct timespec until = {.tv_sec = (time_t)next, .tv_nsec = (long)((next - floor(next)) * 1e9)};
        pthread_cond_timedwait(&w->changed, &w->lock, &until);
    }
    wake_due(w, 0, INFINITY);
    return NULL;
}

status waiters_start(ctx *cx, waiters *w) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&w->changed, &attributes);
    LOCK(&w->lock);
    w->running = pthread_create(&w->timer, NULL, run_timer, w) == 0;
    return w->running ? OK : fail(cx, E_INTERNAL, "Cannot start the timer thread.");
}

void waiters_stop(waiters *w) {
    {
        LOCK(&w->lock);
        if (!w->running)
            return;
        w->running = false;
        pthread_cond_signal(&w->changed);
    }
    pthread_join(w->timer, NULL);
}

bool waiters_add(waiters *w, waiter *one) {
    LOCK(&w->lock);
    if (!w->running || w->count == MAX_WAITERS)
        return false;
    one->next = w->first;
    w->first = one;
    w->count++;
    if (one->deadline < w->alarm)
        pthread_cond_signal(&w->changed);
    return true;
}

void waiters_wake(waiters *w, int64_t job) {
    LOCK(&w->lock);
    wake_due(w, job, -INFINITY);
}

void waiters_release(waiters *w, const waiter *wanted) {
    LOCK(&w->lock);
    for (waiter **link = &w->first; *link; link = &(*link)->next) {
        if (*link == wanted) {
            wake_one(w, link);
            return;
        }
    }
}
