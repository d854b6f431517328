#pragma once

#include "api/listing.h"

typedef struct {
    double wait;
} wait_query;

/* The query of a route that starts a job. */
typedef struct {
    wait_query waiting;
    retention_query retention;
} submit_query;

extern const param_spec submit_params[];

/* Takes `request`, queues it, and answers with the job, after waiting if the query says to. */
status submit_job(exchange *, const job_kind *, cJSON *request);

/* A page of the jobs of these `kinds` (NULL-terminated), or of all if that is NULL. */
status reply_with_jobs(exchange *, const char *const *kinds);
