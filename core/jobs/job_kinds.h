/* What a job can be. The queue resolves its datasets, runs it, and stores what it makes. */
#pragma once

#include "core/pipeline/training.h"

typedef struct {
    cJSON *result; /* NULL if the model's document is the result; else that goes under its "model" */
    model *model;  /* NULL if there is none to store */
} job_output;

typedef struct {
    const char *name;
    /* Checks all that can be checked without fitting. The plan may borrow the request and the data. */
    status (*prepare)(ctx *, const cJSON *request, training_data, arena *keep, void **plan);
    /* The model goes in `model_memory`. The queue deletes `out->result`, after a failure too. */
    status (*run)(ctx *, const void *plan, arena *model_memory, job_output *out);
} job_kind;

extern const job_kind training_job;

/* NULL if there is none of that name. */
const job_kind *job_kind_find(const char *name);
