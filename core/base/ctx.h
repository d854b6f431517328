/* What a piece of work carries with it: its budget, pool, cancel flag, progress, warnings and error. */
#pragma once

#include <cjson/cJSON.h>

#include "core/base/memory/budget.h"
#include "core/base/status.h"

typedef struct {
    status code;
    char field[128]; /* the part of the request at fault, such as "params.alpha"; may be empty */
    char message[640];
    bool never_fits; /* for E_MEMORY: it would fail even with the whole budget to itself */
} failure;

/* Shared by every thread that works on one job. */
typedef struct {
    atomic_bool cancelled;
    _Atomic double progress;
    /* Only the pool changes these. */
    atomic_bool paused;
    atomic_uint helpers;          /* pool threads that are running tasks of its loops */
    atomic_uint entitled_helpers; /* how many it may have even when the pool's helpers are at their limit */
} control;

typedef struct {
    pthread_mutex_t lock;
    cJSON *items; /* [{"code", "message"}]; NULL until the first */
} warning_list;

/* A ctx belongs to one thread; parallel_for gives each participant a copy. */
typedef struct {
    budget *budget;
    struct pool *pool;         /* NULL runs parallel loops on this thread */
    control *control;          /* NULL for work that is neither cancelled nor watched */
    warning_list *warnings;    /* NULL drops warnings */
    struct fit_sharer *sharer; /* NULL keeps every fit on this machine; see fit_loop.h */
    double progress_from, progress_span;
    unsigned depth; /* how many parallel loops enclose this work */
    unsigned slot;  /* which participant of the innermost loop this is, below parallel_width() */
    bool may_pause; /* it holds no lock that other work needs, so ctx_poll may block */
    failure error;
} ctx;

void ctx_record(ctx *, status code, const char *field, const char *format, ...) PRINTF_LIKE(4);

/* Words an error once, for the user: the cause, then the remedy. Both evaluate to `code`. */
#define fail(cx, code, ...)                                                                                  \
    ({                                                                                                       \
        status failed_ = (code);                                                                             \
        ctx_record(cx, failed_, "", __VA_ARGS__);                                                            \
        failed_;                                                                                             \
    })
#define fail_at(cx, field, ...) (ctx_record(cx, E_INVALID, field, __VA_ARGS__), (status)E_INVALID)

/* Passes `result` on. On failure, first puts `parent` in front of the error's field. */
status under_field(ctx *, const char *parent, status result);

/* The same for an item of a list: the parent is "list[index]". */
status under_item(ctx *, const char *list, size_t index, status result);

/* Passes on `result`, which came from work done with a copy of `cx`, along with its error. */
status ctx_adopt(ctx *cx, const ctx *copy, status result);

status fail_out_of_memory(ctx *, size_t bytes);

/* Tells the user of something that did not stop the work. Repeats are dropped. */
void ctx_warn(ctx *, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* False once ctx_warn would drop any warning, so that one which is costly to word can be skipped. */
bool ctx_takes_warnings(const ctx *);

/* Hands over the warnings so far as a JSON list, and empties the list. */
cJSON *warnings_take(warning_list *);
void warnings_free(warning_list *);
#define WARNINGS(name) CLEANUP(warnings_free) warning_list name = {.lock = PTHREAD_MUTEX_INITIALIZER}

/* Blocks until the work is no longer paused. */
void control_wait(const control *);
void control_set_paused(control *, bool paused);

/* A point at which long work can be paused or cancelled. A long loop should reach one every few milliseconds.
 */
static inline status ctx_poll(ctx *cx) {
    if (cx->may_pause && atomic_load_explicit(&cx->control->paused, memory_order_relaxed))
        control_wait(cx->control);
    if (cx->control && atomic_load_explicit(&cx->control->cancelled, memory_order_relaxed))
        return fail(cx, E_CANCELLED, "The job was cancelled.");
    return OK;
}

/* Reports that `fraction` of this ctx's work is done. Progress never moves back. */
void ctx_progress(const ctx *, double fraction);

/* A copy whose progress from 0 to 1 fills the stretch `from` to `to` of this one's. */
ctx ctx_stage(const ctx *, double from, double to);
