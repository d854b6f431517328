/* The prediction log: a queue of records in memory, and the thread that writes them to predictions.db.
 * Adding to it never waits for the disk and never fails. Records that cannot be kept are counted instead. */
#pragma once

#include "core/base/pool.h"
#include "core/catalog/repository.h"
#include "core/store/prediction_records.h"

/* Queued work may take one part in this many of the memory budget. */
enum { QUEUE_SHARE = 8 };

/* The caller sets the first fields and zeroes the rest. */
typedef struct prediction_log {
    database *db; /* NULL where there is no log: on a replica, or with models from files */
    repository *models;
    budget *budget;
    double keep_days;
    size_t most_bytes;
    struct outbox *outbox; /* where a replica sends its records instead; may be NULL */

    pthread_mutex_t lock;        /* guards the next three */
    struct queued_batch *newest; /* each points to the one before */
    size_t queued_bytes;
    struct pending_drop *drops; /* not stored yet */

    pthread_mutex_t write_lock; /* keeps writes in order, and guards the next five */
    unsigned swept_changes;     /* cache_changes when deleted versions were last looked for */
    bool sweep_due;
    double next_trim;
    int64_t last_report;
    status trouble; /* what was last logged */

    atomic_size_t recorded, dropped, evicted; /* since start-up */
    pool *thread;
    pool_work work;
    atomic_bool busy;
} prediction_log;

status prediction_log_start(ctx *, prediction_log *);

/* Writes what is queued. */
void prediction_log_stop(prediction_log *);

/* Call it several times a second. The log's thread then writes what is queued, and deletes what is due. */
void prediction_log_tend(prediction_log *);

/* E_CONFLICT, with the reason, if this fitd has no log. */
status prediction_log_require(ctx *, const prediction_log *);

/* The same, but a replica that can send its records to the writer passes. */
status prediction_log_require_recording(ctx *, const prediction_log *);

/* The one way in for records. The batch is copied. */
void prediction_log_submit(prediction_log *, const prediction_batch *);

/* For records that never became a batch. */
void prediction_log_count_dropped(prediction_log *, const version_info *, int64_t at_ms, size_t count);

/* Writes, on this thread, all that has been submitted. */
status prediction_log_flush(ctx *, prediction_log *);

/* Deletes the records of versions that the catalog no longer has. If that fails, it is tried again later. */
void prediction_log_sweep(prediction_log *);

/* The time from which records are still kept. */
int64_t prediction_log_oldest_ms(const prediction_log *);

/* outcome_records_read, less what has expired and with the drops that are not stored yet. */
status prediction_log_read(ctx *, prediction_log *, const version_info *, size_t width, pairs_request,
                           arena *keep, stored_pairs *out);
