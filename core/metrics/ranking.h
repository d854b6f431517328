/* What each cut in one class's output would accept: the source of every curve over thresholds. */
#pragma once

#include "core/metrics/outcomes.h"

/* One point for each distinct output, from the highest down, after a first that accepts no row. */
typedef struct {
    size_t points;
    double *thresholds; /* the first is infinite */
    uint32_t *true_positives, *false_positives;
    size_t positives, negatives;
} ranking;

status ranking_build(ctx *, const outcomes *, size_t label, arena *keep, ranking *out);

/* For each point, the weight of the positive and of the negative rows that it accepts. */
typedef struct {
    double *positive, *negative;
} accepted_weights;

/* The outcomes and the label are those that the ranking was built from. It may have been thinned since. */
status ranking_weigh(ctx *, const ranking *, const outcomes *, size_t label, arena *keep,
                     accepted_weights *out);

/* Keeps the points that scikit-learn's roc_curve keeps. */
void ranking_keep_corners(ranking *);

/* Keeps at most `max_points`, evenly spaced along the ROC curve and always with both ends. */
void ranking_thin(ranking *, size_t max_points);
