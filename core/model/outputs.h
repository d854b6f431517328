/* From a model's raw scores to the row-by-row outputs that it predicts. */
#pragma once

#include "core/base/archive.h"

/* Stored, so the order is fixed. */
typedef enum {
    LINK_IDENTITY,       /* the scores are the outputs; two classes get (-s, s) */
    LINK_LOG,            /* a regressor's score is the logarithm of its prediction */
    LINK_LOGIT,          /* the logistic function for two classes, and softmax for more */
    LINK_LOGIT_EACH,     /* each class's logistic function against the rest, scaled to add up to 1 */
    LINK_MODIFIED_HUBER, /* the same with each score clipped to [-1, 1] and moved to [0, 1] */
} link_function;

/* A binary model has one score a row, for the second class; any other has one for each class. */
static inline size_t score_count(size_t classes) {
    return classes <= 2 ? 1 : classes;
}

/* `scores` holds score_count(classes) runs of `rows` values, and is overwritten. The class with the largest
 * score always gets the largest output. */
void link_apply(link_function, double *scores, size_t rows, size_t classes, double *out);

/* Loading checks it against archive.classes. */
status link_persist(archive *, link_function *);

/* `runs` runs of `rows` scores, each starting at its run's `baseline`. */
status scores_start(ctx *, const double *baseline, size_t runs, size_t rows, arena *keep, double **scores);

/* link_apply with LINK_LOGIT, where two classes also have a run each. */
void outputs_from_log_likelihoods(double *scores, size_t rows, size_t classes, double *out);

/* Replaces `classes` runs of `rows` log-probabilities, known up to a constant, by probabilities. */
void softmax_in_place(double *scores, size_t rows, size_t classes);

/* The position of the largest value, the first on a tie. */
static inline size_t largest_at(const double *values, size_t count) {
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        best = values[k] > values[best] ? k : best;
    return best;
}
