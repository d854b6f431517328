/* How well one class's output ranks its rows above the rest: the source of ROC and precision-recall. */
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

/* Both are NaN where undefined. Ties count half in the area. */
double ranking_auc(const ranking *);
double ranking_average_precision(const ranking *);

/* {auc, curves: [{positive, auc, fpr, tpr, thresholds}]}. Curves are thinned; the areas are exact. */
status roc_describe(ctx *, const outcomes *, size_t max_points, cJSON *into);
