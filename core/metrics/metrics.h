/* The headline metrics, as scikit-learn defines them. Every row counts the same. */
#pragma once

#include "core/metrics/outcomes.h"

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
    METRIC_COUNT,
} metric;

typedef struct {
    const char *name;
    bool for_classes, lower_is_better;
} metric_spec;

extern const metric_spec metric_specs[METRIC_COUNT];

/* An undefined metric is NaN. With two classes they are about the positive one, else macro averages. */
typedef struct {
    bool for_classes;
    double values[METRIC_COUNT];
} metric_set;

status metrics_compute(ctx *, const outcomes *, metric_set *out);

cJSON *metrics_to_json(const metric_set *);
