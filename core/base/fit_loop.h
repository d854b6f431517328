/* A parallel loop of independent fits whose results can be sent to another machine. */
#pragma once

#include "core/base/archive.h"
#include "core/base/pool.h"

/* The same request must always lead to the same loop, since other machines reach it by running the job. */
typedef struct {
    size_t count;
    parallel_task fit; /* it may be run again for the same index */
    void *argument;
    /* Saves all that `fit` left behind for one index, or loads it in place of fitting. */
    status (*persist)(archive *, void *argument, size_t index);
    arena *keep; /* where loaded results go, unless `persist` says otherwise */
    /* Optional, for fits that keep their errors as results: the error if it was a lack of memory. */
    const failure *(*memory_failure)(void *argument, size_t index);
} fit_loop;

typedef struct fit_sharer {
    status (*run)(ctx *, struct fit_sharer *, const fit_loop *);
} fit_sharer;

/* parallel_steps, shared with other machines if the job is, and if no other loop encloses it. */
static inline status fit_loop_run(ctx *cx, const fit_loop *loop) {
    return cx->sharer && loop->count ? cx->sharer->run(cx, cx->sharer, loop)
                                     : parallel_steps(cx, loop->count, loop->fit, loop->argument);
}
