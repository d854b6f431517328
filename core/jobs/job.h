/* One job, for the files of the queue only. */
#pragma once

#include "core/jobs/jobs.h"

enum { DATA, TEST_DATA, SOURCES };

typedef struct job {
    struct job *next;
    job_queue *queue;
    job_record record;
    const job_kind *kind;
    cJSON *request;
    pin pins[SOURCES];
    pool_work work;
    control control;
    warning_list warnings;
    arena plan_memory;
    void *plan; /* NULL until prepared */
    double queued_at;
    _Atomic double started_at; /* by clock_seconds; 0 until then */
    /* The rest need the queue's lock. */
    bool dispatched, ended;
    bool alone;       /* it must run with no other job beside it */
    bool had_company; /* in its latest run */
    /* A failure that could not be stored, as on a read-only disk, is kept here and shown in its place. */
    bool unrecorded;
    failure error;
} job;

static inline bool job_has_started(const job *j) {
    return atomic_load(&j->started_at) > 0;
}

/* Takes `request`. */
status job_create(ctx *, job_queue *, const job_kind *, cJSON *request, job **out);
void job_free(job **);

/* Fixes its datasets' versions: the request is rewritten to name them, and they cannot be deleted. */
status job_pin_datasets(ctx *, job *);

status job_prepare(ctx *, job *);
void job_drop_plan(job *);

/* Runs it and, if that succeeds, stores its result and ends it. */
status job_perform(ctx *, job *);

/* Stores an ending other than success, even on a full disk. */
status job_store_failure(ctx *, database *catalog, int64_t id, job_status, failure error);

/* With the ending lock, once the ending is stored or known to be unstorable. */
void job_mark_ended(job *, job_status, const failure *unrecorded);

/* jobs_read without loading any model. */
status job_read_brief(ctx *, job_queue *, int64_t id, cJSON **out);

/* With the queue's lock. NULL if it is not in the queue. */
job *schedule_find(const job_queue *, int64_t id);

/* Takes the job, and starts it when its turn comes. */
void schedule_add(job **);

/* With the ending lock: frees a job that has ended, unless a thread is still running it and will do so. */
void schedule_retire(job *);
