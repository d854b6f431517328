/* The confusion matrix, and the metrics that follow from it. An undefined one is NaN. */
#pragma once

#include "core/metrics/outcomes.h"

typedef struct {
    size_t classes, total;
    size_t *counts;             /* classes x classes; rows are actual */
    size_t *actual, *predicted; /* its row and column sums */
} confusion;

typedef struct {
    double precision, recall, f1, specificity;
} class_scores;

/* `threshold` is as for output_class. */
status confusion_count(ctx *, const outcomes *, double threshold, arena *keep, confusion *out);

class_scores confusion_class(const confusion *, size_t label);
double confusion_accuracy(const confusion *);
double confusion_mcc(const confusion *);

/* {labels, matrix, accuracy, per_class} */
status confusion_describe(ctx *, const confusion *, const labels *, cJSON *into);
