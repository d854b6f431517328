/* Counts the rows that each model predicts, in the bins of its drift reference. No row is kept.
 *
 * A prediction adds to counts in memory, under the lock of its model's bucket only. A background thread moves
 * them to the store (drift_history.h) every minute, and when the daemon stops. A replica cannot store them,
 * so it sends them to the writer or, with no queue, keeps its last 12 to 24 hours in memory. */
#pragma once

#include "core/base/pool.h"
#include "core/catalog/repository.h"
#include "core/monitor/drift_history.h"
#include "core/pipeline/model.h"
#include "core/store/drift_records.h"

enum { WATCH_BUCKETS = 256, DEFAULT_DRIFT_SECONDS = 24 * 3600 };

typedef struct {
    pthread_mutex_t lock; /* held briefly, by predictions too; guards the list and what predictions change */
    /* Taken first, and held while the store is used. It guards the rest, and keeps the list's members alive.
     */
    pthread_mutex_t store_lock;
    struct watched_model *first;
} watch_bucket;

/* The caller sets the first fields and zeroes the rest. */
typedef struct {
    repository *models;
    budget *budget;
    bool memory_only;      /* the store takes no writes, as on a replica */
    struct outbox *outbox; /* where a replica with a queue sends its counts; may be NULL */

    atomic_bool has_traffic;
    atomic_size_t bytes;          /* of the counts in memory */
    atomic_size_t uncounted_rows; /* for lack of memory */
    pool *thread;
    pool_work work;
    atomic_bool busy;
    double saved_at; /* by clock_seconds */
    watch_bucket buckets[WATCH_BUCKETS];
} drift_watch;

status drift_watch_start(ctx *, drift_watch *);

/* Stores what is still in memory. Call it after the last prediction. */
void drift_watch_stop(drift_watch *);

/* Call it several times a second. It does not block. */
void drift_watch_tend(drift_watch *);

/* Counts `rows` of the bound table, and their outputs. It cannot fail. */
void drift_watch_count(drift_watch *, const entry *, const table *bound, row_set rows, const double *outputs);

/* Visits the window's counts, stored or still in memory, in no order. The model must have a reference. */
status drift_watch_visit(ctx *, drift_watch *, const entry *, drift_window, drift_counts_visitor,
                         void *argument);

typedef struct {
    version_state version;
    size_t rows;           /* predicted since the daemon started */
    double drifted_inputs; /* over DEFAULT_DRIFT_SECONDS; NaN if that is not known */
} model_traffic;

/* Appends a model_traffic for each promoted version that has predicted since the daemon started. */
status drift_watch_list(ctx *, drift_watch *, buffer *out);
