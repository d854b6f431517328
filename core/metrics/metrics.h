/* The headline metrics, as scikit-learn defines them. Every row counts the same. */
#pragma once

#include "core/metrics/outcomes.h"
#include "core/metrics/undefined.h"

typedef enum {
    METRIC_R2,
    METRIC_MSE,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_MCC,
    METRIC_ROC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_LOG_LOSS,
    METRIC_PRECISION_MACRO,
    METRIC_RECALL_MACRO,
    METRIC_F1_MACRO,
    METRIC_PRECISION_WEIGHTED,
    METRIC_F1_WEIGHTED,
    METRIC_COUNT,
} metric;

typedef struct {
    const char *name;
    bool for_classes, lower_is_better;
    bool on_request; /* shown only where it is the "scoring" */
} metric_spec;

extern const metric_spec metric_specs[METRIC_COUNT];

/* The metric that a request names as "scoring", by its own name or its scorer's; it must suit the task. */
status metric_find(ctx *, const char *name, bool for_classes, metric *out);

/* An undefined metric is NaN. One that names no average is about the positive class of two, and else a macro
 * average. */
typedef struct {
    bool for_classes;
    double values[METRIC_COUNT];
} metric_set;

status metrics_compute(ctx *, const outcomes *, metric_set *out);

/* One metric, without the work that only the others need. */
status metric_compute(ctx *, const outcomes *, metric, double *out);

/* The metrics of giving the same output_width outputs, `guess`, for every row. */
status metrics_of_guess(ctx *, const outcomes *, const double *guess, metric_set *out);

/* Why a metric of these outcomes came out as NaN. */
undefined_reason metric_reason(const outcomes *, metric);

/* Without those that are only on request. */
cJSON *metrics_to_json(const metric_set *);
