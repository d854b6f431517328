/* From per-class scores to the row-by-row outputs that `predict` gives. */
#pragma once

#include "core/base/common.h"

/* A binary model has one score a row, for the second class; any other has one for each class. */
static inline size_t score_count(size_t classes) {
    return classes <= 2 ? 1 : classes;
}

/* In both, `scores` holds score_count(classes) runs of `rows` values. */
void outputs_from_scores(const double *scores, size_t rows, size_t classes, double *out);

/* The logistic function for two classes, else softmax. Overwrites `scores`. */
void outputs_from_log_odds(double *scores, size_t rows, size_t classes, double *out);

/* Replaces `classes` runs of `rows` log-probabilities, known up to a constant, by probabilities. */
void softmax_in_place(double *scores, size_t rows, size_t classes);
