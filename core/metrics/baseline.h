/* Metrics beside those of always guessing the mean, or the commonest class. The guess is
 * scikit-learn's DummyRegressor or DummyClassifier: output_width values, the same for every row. */
#pragma once

#include "core/metrics/metrics.h"

/* The mean of `o`'s targets, or the share of each class among them. */
status guess_fit(ctx *, const outcomes *o, arena *keep, double **out);

/* Reads back the "guess" that baseline_describe wrote to `report`. */
status guess_read(ctx *, const output_format *, const cJSON *report, arena *keep, double **out);

/* Sets "baseline", the guess's metrics on `o`, and "guess". Warns if `achieved` is no better. */
status baseline_describe(ctx *, const outcomes *o, const metric_set *achieved, const double *guess,
                         cJSON *report);

/* {metric: reason} for those that are undefined. Given `rows_name`, also warns of the ones that other
 * rows would define. */
cJSON *metrics_explain(ctx *, const outcomes *, const metric_set *, const char *rows_name);

/* Adds "baseline", "guess" and "undefined" to a new model's `report`. Both arrays hold the training
 * part and then the held-out one, on which the baseline is scored unless it has no rows. */
status baseline_review(ctx *, const outcomes parts[static 2], const metric_set metrics[static 2],
                       cJSON *report);
