/* Sharing the writer's jobs with workers on other machines.
 *
 * The writer keeps about as many offers in the NATS queue as it has free tasks (task.h). An offer is only a
 * number. A worker that is delivered one claims it, and only then does the writer choose the task, by its
 * owners' shares and the worker's size. The worker keeps the message until the outcome is in. If the worker
 * dies, NATS delivers the offer to another, whose claim frees the task that was lost. */
#pragma once

#include "core/jobs/broker.h"
#include "core/jobs/job_tasks.h"
#include "core/jobs/jobs.h"

typedef struct {
    broker_settings queue;
    const char *version; /* which every worker must have */
    bool trains;         /* the writer runs tasks too */
} dispatch_options;

/* Call before jobs_start. It does not wait for the NATS server. */
status dispatch_start(ctx *, job_queue *, dispatch_options);

/* Call after the pools have stopped, and before jobs_free. */
void dispatch_stop(job_queue *);

typedef struct {
    size_t offer;
    const char *name, *version;
    capacity capacity;
    bool beside; /* the worker is busy, and takes this only for an owner who has less than its share */
} task_claim;

/* With no task, `*keep_offer` says whether another worker may still have a use for the offer. */
status dispatch_claim(ctx *, job_queue *, const task_claim *, task *out, bool *keep_offer);

/* The rest fail with E_NOT_FOUND once the task is no longer the worker's. */

/* Sets kind, request, live, and tables: for each, null or {key, parts}. The key never names another table. */
status dispatch_describe_job(ctx *, job_queue *, size_t task_id, cJSON *into);

/* One stored record of a table (core/data/table_parts.h). */
status dispatch_read_table(ctx *, job_queue *, size_t task_id, size_t source, size_t part, size_t record,
                           buffer *out);
status dispatch_read_fits(ctx *, job_queue *, size_t task_id, size_t loop, size_t first, buffer *out);

/* Quick. `*take_another` asks the worker to claim a task `beside` this one. */
status dispatch_progress(ctx *, job_queue *, size_t task_id, double progress, bool *take_another);

/* Checks a saved task_outcome and takes it in. If it is the job's last, the job's ending is stored. */
status dispatch_outcome(ctx *, job_queue *, size_t task_id, span bytes);

typedef struct {
    size_t free, running, finished; /* tasks; the last two on workers */
    bool connected;
} dispatch_tally;

dispatch_tally dispatch_count(job_queue *);
