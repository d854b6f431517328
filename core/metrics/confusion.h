/* The confusion matrix, and the metrics that follow from it. An undefined one is NaN. */
#pragma once

#include "core/metrics/outcomes.h"

/* The diagonal and the sums of the matrix, which are all that any metric needs. */
typedef struct {
    size_t classes;
    double total, *right, *actual, *predicted; /* rows, or their weight */
} confusion;

typedef struct {
    double precision, recall, f1, specificity, jaccard;
} class_scores;

/* `threshold` is as for output_class. */
status confusion_count(ctx *, const outcomes *, double threshold, arena *keep, confusion *out);

/* What predicting `label` for every row would give. */
status confusion_of_guess(ctx *, const outcomes *, size_t label, arena *keep, confusion *out);

class_scores confusion_class(const confusion *, size_t label);
double confusion_accuracy(const confusion *);
double confusion_mcc(const confusion *);

/* {labels, matrix, accuracy, per_class}; the matrix's rows are actual. */
status confusion_describe(ctx *, const outcomes *, double threshold, cJSON *into);
