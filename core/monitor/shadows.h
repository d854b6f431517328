/* Shadow versions: challengers that also score the rows that are sent with an id to their model's bare name.
 *
 * A shadow may need columns that the live version ignores, so a request leaves a copy of its body in a queue.
 * A thread of low priority reads that again for each shadow, and gives the outputs to the prediction log. */
#pragma once

#include "core/base/fair_lock.h"
#include "core/io/options.h"
#include "core/monitor/prediction_log.h"

enum { MAX_SHADOWS = 4 }; /* of one name */

/* The caller sets the first two fields and zeroes the rest. */
typedef struct {
    prediction_log *log;
    repository *datasets;

    budget marks_budget; /* of their own, so that a large job cannot keep the marks from being read */

    pthread_mutex_t lock; /* guards the next four */
    buffer marked;        /* a version_info for each shadow, in order of name */
    struct shadow_task *oldest, *newest;
    size_t queued_bytes;

    pthread_mutex_t refresh_lock; /* guards the next one */
    unsigned refreshed_changes;   /* cache_changes when `marked` was read */
    fair_lock scoring_lock;       /* keeps tasks in order, and guards the next one */
    double next_complaint;
    pool *thread;
    pool_work work;
    atomic_bool busy;
} shadows;

status shadows_start(ctx *, shadows *);

/* Scores what is queued. Stop the log afterwards. */
void shadows_stop(shadows *);

/* Call it several times a second. */
void shadows_tend(shadows *);

/* Makes a version a shadow, or ends that, durably. E_CONFLICT for a shadow that is live or one too many. */
status shadows_set(ctx *, shadows *, const char *ref, bool is_shadow);

/* A request that the live version has answered. */
typedef struct {
    const version_info *live;
    int64_t at_ms;
    size_t rows, records;
    span ids;            /* from ids_read */
    const char *dataset; /* the id of the one that holds the rows; NULL if `body` does */
    span body;
    read_options reading;
} shadow_request;

/* Copies the request for the shadows of its name, if there are any. It never waits for them, and counts
 * their records as dropped if the queue is full. */
void shadows_submit(shadows *, const shadow_request *);

/* Scores, on this thread, all that has been submitted. */
void shadows_flush(shadows *);
