/* How strongly one column at a time is related to the target, by a classical test. */
#pragma once

#include "core/learn/estimator.h"

/* Stored, so the order is fixed. */
typedef enum { TEST_F_CLASSIF, TEST_F_REGRESSION, TEST_CHI2 } feature_test;

/* Of a number column, or of each column of a sparse one. */
typedef struct {
    feature_test test;
    size_t count;
    double *scores;      /* NaN where the test is undefined */
    size_t groups, rows; /* that were compared; they give the degrees of freedom */
} feature_scores;

/* Scores the `count` columns of `t` that `chosen` lists. Rows count by their weights, and a gap leaves its
 * row out of that column's test. */
status feature_scores_compute(ctx *, feature_test, const table *t, const uint32_t *chosen, size_t count,
                              const samples *training, arena *keep, feature_scores *out);

double feature_p_value(const feature_scores *, size_t index);
