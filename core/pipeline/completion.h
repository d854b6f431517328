/* Completes what an estimator cannot take: gaps are filled with the training median (the mean, in a
 * column that had none), and categories are one-hot coded. Nothing is scaled. */
#pragma once

#include "core/data/profile.h"
#include "core/learn/learner.h"

/* A design matrix without rows: one feature for each column that reaches the estimator. */
typedef struct {
    size_t count, width;
    feature *features;
} completion;

/* Refuses what no step can make acceptable to the estimator, if one is chosen. */
status completion_check(ctx *, const table *features, const learner_config *);

/* `profiles` are of the training `rows`. */
status completion_fit(ctx *, const table *columns, row_set rows, const column_profile *profiles,
                      const learner_config *, arena *keep, completion *out);

status completion_apply(ctx *, const completion *, const table *columns, row_set rows, arena *keep,
                        design *out);

/* `schema` describes the columns that it applies to. */
status completion_persist(archive *, completion *, const table *schema, unsigned tags);

/* Sets "feature_names": scikit-learn's name for each matrix column. */
status completion_describe(ctx *, const completion *, const table *schema, cJSON *into);
