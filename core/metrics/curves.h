/* Curves of a classifier, ready to plot. Each sets "curves": one for every judged class. They are
 * thinned to `max_points`, while the areas beside them stay exact. */
#pragma once

#include "core/metrics/outcomes.h"

enum { USUAL_CURVE_POINTS = 1000 };

/* {auc, curves: [{positive, auc, positives, negatives, fpr, tpr, thresholds}]} */
status roc_describe(ctx *, const outcomes *, size_t max_points, cJSON *into);

/* {average_precision, curves: [{positive, average_precision, positives, negatives, precision, recall,
 * thresholds}]}, from the lowest threshold up, as in scikit-learn. */
status precision_recall_describe(ctx *, const outcomes *, size_t max_points, cJSON *into);

typedef enum { BINS_UNIFORM, BINS_QUANTILE } bin_strategy;

/* {curves: [{positive, brier, calibration_error, prob_pred, prob_true, counts}]}, without the empty
 * bins. The outputs must be probabilities. */
status calibration_describe(ctx *, const outcomes *, size_t bins, bin_strategy, cJSON *into);
