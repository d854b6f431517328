/* A thread pool that runs whole pieces of work, and lends its idle threads to their parallel loops. */
#pragma once

#include "core/base/ctx.h"

enum { POOL_MAX_WIDTH = 64 };

typedef struct pool pool;

/* Lives inside whatever it works on, so submitting cannot fail. */
typedef struct pool_work {
    void (*run)(void *argument);
    void *argument;
    struct pool_work *next;
} pool_work;

typedef struct {
    const char *name;
    unsigned threads;
    unsigned width;  /* the most threads in one parallel loop */
    bool background; /* yield the processor to threads that answer requests, and start threads only as needed
                      */
} pool_options;

status pool_start(ctx *, pool_options, pool **out);

/* Finishes what was submitted, then frees the pool. Accepts NULL. */
void pool_stop(pool *);

/* Work starts in the order submitted, ahead of helping with other work's loops. */
void pool_submit(pool *, pool_work *);

/* A helper is a pool thread that runs tasks of another thread's loop. These let a scheduler share them out.
 */

/* Helpers of paused work do not count towards the limit. There is none at first. */
void pool_limit_helpers(pool *, unsigned limit);

/* Paused work stops at its next ctx_poll, if that may pause, and gets no more helpers. */
void pool_set_share(pool *, control *, bool paused, unsigned entitled_helpers);

/* Whether the work has tasks that no thread has taken yet. */
bool pool_has_spare_tasks(pool *, const control *);

typedef status (*parallel_task)(ctx *, void *argument, size_t index);

/* Runs `task` for each index below `count`, on this thread and any idle ones, polling for
 * cancellation in between. Loops may nest. On failure, the error of the lowest index is returned.
 *
 * To keep the thread count out of a result, cut the work by data size and combine parts in order. */
status parallel_for(ctx *, size_t count, parallel_task task, void *argument);

/* The same, reporting the share of tasks done as the ctx's progress. */
status parallel_steps(ctx *, size_t count, parallel_task task, void *argument);

typedef status (*range_task)(ctx *, void *argument, size_t first, size_t end);

/* parallel_for over the items below `count`, `per_task` at a time. `first / per_task` numbers a range. */
status parallel_ranges(ctx *, size_t count, size_t per_task, range_task task, void *argument);

/* An upper bound on `cx->slot` inside a loop, for scratch space that a thread reuses across tasks. */
unsigned parallel_width(const ctx *);
