/* A task is the part of a job that one machine does at a time.
 *
 * A job is a step, then a fit loop (core/base/fit_loop.h), then another step, and so on; most are one step.
 * A task is either a step or a batch of one loop's fits. It carries no state. Its machine gets there by
 * running the job from its request, loading the results of the earlier loops instead of fitting them. */
#pragma once

#include "core/base/fit_loop.h"
#include "core/base/json/params.h"

enum { MAX_MACHINE_NAME = 63, MAX_LOOP_FITS = 1 << 20 };

typedef struct {
    size_t id;         /* 0 for no task; a task that is handed out again gets a new one */
    size_t job;        /* unlike a job's id, it changes when the writer restarts */
    size_t loop;       /* how many of the job's loops are finished */
    size_t loop_size;  /* 0 for a step */
    size_t first, end; /* the fits of a batch */
    bool last_resort;  /* no machine has more memory, so a lack of it is the result */
} task;

extern const param_spec task_params[];
cJSON *task_to_json(const task *);

typedef enum {
    OUTCOME_FITS,      /* of a batch */
    OUTCOME_LOOP,      /* the step reached a loop */
    OUTCOME_FINISHED,  /* the step reached the end of the job */
    OUTCOME_FAILED,    /* the job failed */
    OUTCOME_TOO_SMALL, /* the machine lacks the memory */
    OUTCOME_RETURNED,  /* the machine gives it back undone */
} outcome_kind;

typedef struct {
    outcome_kind kind;
    span fits;                           /* FITS: a fit_list_add for each */
    double thread_seconds;               /* FITS */
    size_t loop_size;                    /* LOOP */
    double progress_from, progress_span; /* LOOP: its part of the job's progress */
    span result, model;                  /* FINISHED: JSON text, and an exported model; either may be empty */
    failure error;                       /* FAILED and TOO_SMALL */
} task_outcome;

status task_outcome_save(ctx *, const task_outcome *, buffer *out);

/* Its spans point into `bytes`. */
status task_outcome_load(ctx *, span bytes, task_outcome *out);

/* A list of saved fits: for each, its size in 8 bytes and then a sealed archive. */
void fit_list_add(buffer *list, span fit);
status fit_list_take(ctx *, span *list, span *fit);
