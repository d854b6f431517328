/* The durable side of the job queue. */
#pragma once

#include "core/base/json/json.h"
#include "core/store/store.h"

enum { MAX_OWNER = 88 };

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED } job_status;

/* NULL-terminated, in the order of job_status. */
extern const char *const job_status_names[];

/* A stored request carries its owner under this key, so that shares stay fair after a restart. The value
 * may be the hash of a token, so it is never shown. */
#define JOB_OWNER_KEY "$owner"

typedef struct {
    int64_t id;
    const char *kind, *request;
    const char *owner; /* of the token that submitted it, or empty */
    size_t keep_last, starts;
} job_record;

/* Sets the record's id. The oldest finished jobs make way. */
status job_record_insert(ctx *, transaction *, job_record *);

typedef struct {
    const char *machine; /* its name is added to "ran_on", unless it is NULL */
    bool at_home;   /* it counts in `starts`, since the job could be the cause of a crash of this daemon */
    bool continues; /* the job was running already */
} job_start;

status job_record_start(ctx *, database *, int64_t id, job_start);

/* For a clean stop: the job runs again later, and this start is not held against it. One that
 * `continues` elsewhere meanwhile stays running. */
status job_record_requeue(ctx *, database *, int64_t id, bool continues);

typedef struct {
    job_status status;
    const char *result, *model; /* of a success: JSON text, and the id of any model that it made */
    const failure *error;       /* of any other ending */
} job_ending;

status job_record_finish(ctx *, transaction *, int64_t id, job_ending);

/* The jobs that have not finished, oldest first. */
status job_records_unfinished(ctx *, database *, arena *keep, job_record **out, size_t *count);

/* {id, kind, name, dataset, target, status, progress, created_at, started_at, finished_at, result, error,
 * code, field, ran_on}, and the ending's "model" */
status job_record_read(ctx *, database *, int64_t id, cJSON **out);

/* Appends such documents, without their results. `kinds` is NULL-terminated, or NULL for all. `next` is 0
 * after the last page. */
status job_records_page(ctx *, database *, page, const char *const *kinds, cJSON *items, int64_t *next);
