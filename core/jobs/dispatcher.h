/* What the files behind dispatch.h share with each other and with the job queue. */
#pragma once

#include "core/jobs/dispatch.h"
#include "core/jobs/job.h"

/* It bounds the tasks that are on workers at once. */
enum { MAX_OFFERS = 4096 };

typedef struct {
    size_t id;
    bool published;
    lease lease;
} offer;

/* Guarded by the queue's lock. */
typedef struct dispatcher {
    dispatch_options options;
    pthread_t thread;
    pthread_cond_t changed;
    bool woken, stopping;
    failure trouble; /* why NATS cannot be used, unless its code is OK */
    double other_version_at;
    size_t last_id, finished_tasks, count;
    offer offers[MAX_OFFERS];
} dispatcher;

/* These need the queue's lock. */

static inline size_t dispatcher_new_id(dispatcher *d) {
    return ++d->last_id;
}

static inline void dispatcher_wake(dispatcher *d) {
    d->woken = true;
    pthread_cond_signal(&d->changed);
}

/* It must have no lease. The last offer takes its place. */
static inline void dispatcher_retire(dispatcher *d, offer *o) {
    *o = d->offers[--d->count];
}

/* tasks_free, less a step that the writer's own thread is about to take. */
size_t dispatcher_tasks_on_offer(const job *);

/* Whether an owner with fewer tasks than the lease's is waiting for a worker. */
bool dispatcher_is_unfair(const lease *);

/* Takes back all the tasks of a job that is ending. */
void dispatcher_recall(job *);

/* Sets "waiting" in the document of a job that has not ended. */
void dispatcher_explain_wait(const job *, cJSON *document);

/* These take the queue's lock themselves. */

/* Ends the jobs whose `tasks.error` is set. */
void dispatcher_end_failed_jobs(job_queue *);

/* The writer's own part, on the job's thread: take a task, run it and others, and give back what is left. If
 * there is none, the job is interrupted, so it loses its thread until there is. */
status home_take_task(ctx *, job *);
status home_run_tasks(ctx *, job *, arena *model_memory, job_output *out);
void home_give_back(job *, const failure *error);

/* With the ending lock: settles `tasks.live`, if that has not been done. */
status dispatcher_read_live(ctx *, job *);
