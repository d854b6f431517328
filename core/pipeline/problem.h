/* What is to be learned from which columns, whatever the estimator and however the rows are split. */
#pragma once

#include "core/learn/estimator.h"
#include "core/metrics/threshold_rule.h"
#include "core/pipeline/target_transform.h"

typedef struct {
    const char *target, *weights;
    param_value features, exclude, positive;
    param_value task; /* its word is an estimator_kind */
    threshold_rule threshold;
    param_value target_transform; /* its word is a target_transform_kind */
    /* Not parameters: the split's "group" and "hash", which are not default features. May be NULL. */
    const char *group, *hash;
    const struct recipe *recipe; /* nor is this; what it reads as text is no identifier. May be NULL */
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
    fold_keys keys;        /* from the split, for every row of `data` */
    const char *weights_name;
    threshold_rule threshold;
    target_transform_kind target_transform; /* `y` itself stays in its own units */
} problem;

/* `chosen` is the estimator asked for, or NULL to infer the task from the target. */
status problem_build(ctx *, const problem_options *, const table *data, const estimator *chosen, arena *keep,
                     problem *out);

/* Sets `keys`, so that all validation on the training rows follows the way that they were split. */
status problem_follow_split(ctx *, const split_options *, arena *keep, problem *);

/* For inner_folds and inner_holdout, whose rows are then the table's. */
static inline fold_source problem_fold_source(const problem *p, row_set rows) {
    return (fold_source){rows, p->y, p->weights, labels_count(&p->classes), &p->classes, p->keys};
}

/* The problem's target as another table has it. */
typedef struct {
    const table *data;
    const double *y;       /* for every row of `data`, as in the problem */
    row_set rows;          /* the ones that have a target */
    const double *weights; /* like `y`; NULL if `data` has none. No row of weight 0 is among `rows` */
} test_set;

/* Checks that `data` has the problem's columns, and no class that the problem lacks. */
status problem_test_set(ctx *, const problem *, const table *data, arena *keep, test_set *out);

/* The weights of a table that is to be scored: NULL unless it has the column `name`, which may itself be
 * NULL. Leaves the rows of weight 0 out of `rows`. Faulty weights are warned of and ignored. */
status weights_find(ctx *, const table *data, const char *name, arena *keep, row_set *rows,
                    const double **out);

/* Warns of the rows that it leaves out. */
status rows_with_target(ctx *, const column *target, size_t rows, arena *keep, row_set *out);
