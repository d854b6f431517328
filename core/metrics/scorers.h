/* The metrics by name: what each is computed from, and which way is better. */
#pragma once

#include "core/base/ctx.h"

typedef enum {
    /* Every report has these, for its task. */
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
    /* These are computed and shown only where they are the "scoring", or what the model is for. */
    METRIC_EXPLAINED_VARIANCE,
    METRIC_MAX_ERROR,
    METRIC_MEDIAN_AE,
    METRIC_MAPE,
    METRIC_MSLE,
    METRIC_RMSLE,
    METRIC_D2_ABSOLUTE_ERROR,
    METRIC_PINBALL,
    METRIC_POISSON_DEVIANCE,
    METRIC_GAMMA_DEVIANCE,
    METRIC_TWEEDIE_DEVIANCE,
    METRIC_PRECISION_MACRO,
    METRIC_RECALL_MACRO,
    METRIC_F1_MACRO,
    METRIC_PRECISION_WEIGHTED,
    METRIC_F1_WEIGHTED,
    METRIC_JACCARD,
    METRIC_JACCARD_MACRO,
    METRIC_JACCARD_MICRO,
    METRIC_JACCARD_WEIGHTED,
    METRIC_POSITIVE_LIKELIHOOD_RATIO,
    METRIC_NEGATIVE_LIKELIHOOD_RATIO,
    METRIC_TOP_K_ACCURACY,
    METRIC_ROC_AUC_OVR_WEIGHTED,
    METRIC_ROC_AUC_OVO,
    METRIC_ROC_AUC_OVO_WEIGHTED,
    METRIC_BRIER,
    METRIC_D2_BRIER,
    METRIC_D2_LOG_LOSS,
    METRIC_COUNT,
} metric;

static inline bool metric_is_on_request(metric m) {
    return m > METRIC_LOG_LOSS;
}

/* What a metric reads of a prediction: a regressor's value, or a classifier's label, scores or probabilities.
 */
typedef enum { FROM_VALUES, FROM_DECISIONS, FROM_SCORES, FROM_PROBABILITIES } metric_input;

typedef struct {
    const char *name;
    metric_input input;
    bool lower_is_better;
    bool two_classes; /* it is not defined for more */
    int unit_power;   /* multiplying the target by c multiplies the metric by c to this power */
} metric_spec;

extern const metric_spec metric_specs[METRIC_COUNT];

static inline bool metric_is_for_classes(metric m) {
    return metric_specs[m].input != FROM_VALUES;
}

/* A metric with its setting: the quantile of "pinball", or the power of "tweedie_deviance". */
typedef struct {
    metric metric;
    double setting;
} scorer;

/* With the setting that suits a model that is not made for the metric: the median, or a power of 1.5. */
static inline scorer scorer_of(metric m) {
    return (scorer){m, m == METRIC_PINBALL ? 0.5 : m == METRIC_TWEEDIE_DEVIANCE ? 1.5 : 0};
}

/* What judges a model that has no more particular purpose. */
static inline scorer usual_scorer(bool for_classes) {
    return scorer_of(for_classes ? METRIC_ACCURACY : METRIC_R2);
}

/* The metric that a request names as "scoring", by its own name or its scorer's; it must suit the task. */
status metric_find(ctx *, const char *name, bool for_classes, metric *out);

/* The scorer called `name` for a model that is made for `purpose`, which also gives the setting. A NULL name
 * is the purpose itself. */
status scorer_find(ctx *, const char *name, scorer purpose, scorer *out);
