/* The job queue. A job is on disk before it is acknowledged, runs again after a restart, and ends
 * in the same transaction that publishes its model. */
#pragma once

#include "core/base/pool.h"
#include "core/catalog/staging.h"
#include "core/jobs/fair_share.h"
#include "core/jobs/job_kinds.h"
#include "core/jobs/waiters.h"
#include "core/monitor/challenge.h"
#include "core/store/job_records.h"
#include "core/store/receipts.h"

typedef struct {
    size_t counts[JOB_CANCELLED + 1]; /* by job_status; the endings count from start-up */
    double run_seconds;               /* of the jobs that have ended */
    double longest_wait;              /* of those still queued */
} job_tally;

/* The caller sets the first fields and zeroes the rest. */
typedef struct {
    budget *budget;
    pool *pool;
    database *catalog;
    repository *models, *datasets;
    job_sources sources;
    const char *name; /* of this machine, for "ran_on" */

    pthread_mutex_t lock;        /* guards `jobs`, `policy`, the counts and each job's state */
    pthread_mutex_t ending_lock; /* lets a job end only one way, and keeps it alive meanwhile */
    struct job *jobs;            /* oldest first */
    size_t unfinished, running;
    fair_share policy;
    pool_work turns;
    bool taking_turns; /* `turns` has been submitted */
    job_tally endings;
    atomic_bool stopping;
    waiters waiters;
    struct dispatcher *dispatcher; /* NULL unless there are other machines; see dispatch.h */
} job_queue;

/* Queues again whatever the last run left unfinished. */
status jobs_start(ctx *, job_queue *);

/* Interrupts the jobs, which stay queued on disk, and ends all waits. Then stop the pool, and call jobs_free.
 */
void jobs_interrupt(job_queue *);
void jobs_free(job_queue *);

/* Takes `request`, whether or not it succeeds. `proof`, unless NULL, is stored with the job and its id.
 * Jobs with the same `owner` have one share of the workers between them.
 * Unless the job has ended, which syncs it, call store_sync before acknowledging it. */
status jobs_submit(ctx *, job_queue *, const job_kind *, cJSON *request, size_t keep_last, uint64_t owner,
                   const char *owner_name, const receipt *proof, int64_t *id);

/* A job that has already been cancelled stays so; one that ended otherwise is a conflict. */
status jobs_cancel(ctx *, job_queue *, int64_t id);

/* False, with nothing done, if there is nothing to wait for or no room to wait. */
bool jobs_wait(job_queue *, waiter *);

/* Sends the running job that holds most memory back to the queue, so that a model can be served. */
void jobs_free_memory(job_queue *);

job_tally jobs_tally(job_queue *);

/* The documents of job_records.h, brought up to date. */
status jobs_read(ctx *, job_queue *, int64_t id, cJSON **out);
status jobs_page(ctx *, job_queue *, page, const char *const *kinds, cJSON *items, int64_t *next);
