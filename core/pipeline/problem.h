/* What is to be learned from which columns, whatever the estimator and however the rows are split. */
#pragma once

#include "core/learn/estimator.h"
#include "core/metrics/outcomes.h"

typedef struct {
    const char *target, *weights;
    param_value features, exclude, positive;
    param_value task; /* its word is an estimator_kind */
} problem_options;

extern const param_spec problem_params[];

typedef struct {
    const table *data;
    table features; /* borrowed from `data` */
    const column *target;
    estimator_kind task;
    labels classes;
    size_t positive;
    const double *y;       /* for every row of `data`: a value or class number, or NaN */
    const double *weights; /* likewise; NULL when there are none */
    row_set rows;          /* the ones that have a target */
} problem;

/* `chosen` is the estimator asked for, or NULL to infer the task from the target. */
status problem_build(ctx *, const problem_options *, const table *data, const estimator *chosen, arena *keep,
                     problem *out);
