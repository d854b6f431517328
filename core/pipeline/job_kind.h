/* A piece of work that the job queue can run. The queue resolves its datasets and stores what it makes. */
#pragma once

#include "core/pipeline/training.h"

typedef struct {
    cJSON *result; /* NULL if the model's document is the result; else that goes under its "model" */
    model *model;  /* NULL if there is none to store */
} job_output;

static inline void job_output_free(job_output *output) {
    cJSON_Delete(output->result);
}

/* The part of a job's progress that `run` fills. */
#define PROGRESS_BEFORE_STORING 0.99

typedef struct {
    const char *name, *summary;
    const param_spec *params; /* the keys of its request */
    /* Checks all that can be checked without fitting. The plan may borrow the request and the data. */
    status (*prepare)(ctx *, const cJSON *request, training_data, arena *keep, void **plan);
    /* The model goes in `model_memory`. The queue deletes `out->result`, after a failure too. */
    status (*run)(ctx *, const void *plan, arena *model_memory, job_output *out);
    bool needs_store; /* it reads more than its datasets, so no worker on another machine can run it */
} job_kind;

/* The first row of each analysis's own table. */
#define ANALYSIS_KIND_PARAM(kind)                                                                            \
    .name = "kind", .forms = FORM_WORD, .words = WORDS(kind), .required = true,                              \
    .doc = "Which analysis to run."

/* Starts `out->result` with the keys that every analysis has. */
cJSON *analysis_start_result(const char *kind, const char *dataset, job_output *out);

/* Moves the ctx's warnings into the result. */
void analysis_add_warnings(ctx *, cJSON *result);
