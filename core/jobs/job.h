/* One job, for the files of the queue only. */
#pragma once

#include "core/jobs/job_tasks.h"
#include "core/jobs/jobs.h"

enum { DATA, TEST_DATA, SOURCES };

/* A job that was running at a few crashes runs alone, and one that goes on crashing is given up. */
enum { SUSPECT_STARTS = 2, MAX_STARTS = 5 };

/* Where a job is in its life. job_set_state lists the changes that are allowed. */
typedef enum {
    STATE_QUEUED,
    STATE_RUNNING,    /* a thread has been given it */
    STATE_STOPPING,   /* its ending is stored, but the thread has not let go of it yet */
    STATE_UNRECORDED, /* it failed and the disk refused to record that, so `error` is shown instead */
    STATE_ENDED,      /* it is about to be freed */
} job_state;

typedef struct job {
    ticket ticket; /* first, so that a pointer to it is a pointer to the job; needs the queue's lock */
    struct job *next;
    job_queue *queue;
    job_record record;
    const job_kind *kind;
    cJSON *request;
    char owner_name[MAX_OWNER]; /* for the history of promotions */
    pin pins[SOURCES];
    pool_work work;
    control control;
    memory_account account;
    warning_list warnings;
    arena plan_memory;
    void *plan;                /* NULL until prepared */
    _Atomic double started_at; /* by clock_seconds; 0 until then */
    bool start_recorded;       /* the store counts its thread's attempt as a start */
    job_tasks tasks;
    /* The rest need the queue's lock. */
    job_state state;
    bool displaced; /* its attempt is being given up for lack of memory */
    unsigned memory_retries;
    double sent_back_at;
    bool had_company; /* another job ran beside its latest attempt */
    failure error;    /* in STATE_UNRECORDED */
} job;

static inline bool job_has_started(const job *j) {
    return atomic_load(&j->started_at) > 0;
}

static inline bool job_has_ended(const job *j) {
    return j->state > STATE_RUNNING;
}

static inline bool job_has_thread(const job *j) {
    return j->state == STATE_RUNNING || j->state == STATE_STOPPING;
}

/* Needs the queue's lock. */
void job_set_state(job *, job_state);

/* Takes `request`. */
status job_create(ctx *, job_queue *, const job_kind *, cJSON *request, job **out);
void job_free(job **);

/* Fixes the versions of its datasets and models: the request is rewritten to name them. The datasets cannot
 * be deleted. */
status job_pin_datasets(ctx *, job *);

status job_prepare(ctx *, job *);
void job_drop_plan(job *);

/* Runs it and, if that succeeds, stores its result and ends it. */
status job_perform(ctx *, job *);

/* With the ending lock: publishes the output, whose model has been written to `stored`, and ends the job.
 * `verdict` is NULL unless it is promoted only if better. */
status job_store_success(ctx *, job *, const job_output *, staged_version *stored, challenge *verdict);

/* Stores an ending other than success, even on a full disk. */
status job_store_failure(ctx *, database *catalog, int64_t id, job_status, failure error);

/* Call with the ending lock, after storing the ending. If that failed, pass the job's error as `unrecorded`.
 */
void job_mark_ended(job *, job_status, const failure *unrecorded);

/* jobs_read without loading any model. */
status job_read_brief(ctx *, job_queue *, int64_t id, cJSON **out);

/* With the queue's lock. NULL if it is not in the queue. */
job *schedule_find(const job_queue *, int64_t id);

/* Takes the job, and starts it when its turn comes. */
void schedule_add(job **, uint64_t owner);

/* With the queue's lock: starts whatever can start now. */
void schedule_reconsider(job_queue *);

/* With the queue's lock: gives the place of a job that has just ended to the next. */
void schedule_end(job *);

/* With the queue's lock: makes the job's threads stop soon. Unless it has ended, it will run again. */
void job_interrupt(job *);

/* With the ending lock: frees a job that has ended, unless a thread is still running it and will do so. */
void schedule_retire(job *);
