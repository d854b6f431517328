/* The metrics, as scikit-learn defines them. Rows count by the outcomes' weights, if those have any. */
#pragma once

#include "core/metrics/outcomes.h"
#include "core/metrics/scorers.h"
#include "core/metrics/undefined.h"

/* An undefined metric is NaN. One that names no average is about the positive class of two, and else a macro
 * average. */
typedef struct {
    bool for_classes;
    double values[METRIC_COUNT];
    scorer requested; /* the one that metrics_add last added, if any */
} metric_set;

/* Whether reports show the metric: one of the task's usual ones, or the one that was requested. */
static inline bool metric_is_shown(const metric_set *set, metric m) {
    return metric_is_for_classes(m) == set->for_classes &&
           (!metric_is_on_request(m) || m == set->requested.metric);
}

/* The task's usual metrics. */
status metrics_compute(ctx *, const outcomes *, metric_set *out);

/* Adds the scorer's metric to the usual ones of the same outcomes. */
status metrics_add(ctx *, const outcomes *, scorer, metric_set *);

/* One metric, without the work that only the others need. */
status scorer_compute(ctx *, const outcomes *, scorer, double *out);

static inline status metric_compute(ctx *cx, const outcomes *o, metric m, double *out) {
    return scorer_compute(cx, o, scorer_of(m), out);
}

/* The usual metrics of giving the same output_width outputs, `guess`, for every row. */
status metrics_of_guess(ctx *, const outcomes *, const double *guess, metric_set *out);

/* Why a metric of these outcomes came out as NaN. */
undefined_reason metric_reason(const outcomes *, metric);

/* Those that are shown. */
cJSON *metrics_to_json(const metric_set *);

/* Sets into[key] to the usual metrics and `purpose`, or to null if the outcomes have no rows or no weights.
 */
status metrics_describe_weighted(ctx *, const outcomes *, scorer purpose, cJSON *into, const char *key);

/* Gives outcomes that are those of `rows`, in ascending order, their weights. `weights` is NULL, or has one
 * for each of the table's `table_rows`. */
status outcomes_weigh(ctx *, outcomes *, row_set rows, const double *weights, size_t table_rows, arena *keep);

/* Over the folds in which the metric is defined. */
typedef struct {
    double mean, std;
    size_t folds;
} metric_summary;

/* The sets are `stride` bytes apart. */
metric_summary metric_summarise(const metric_set *first, size_t folds, size_t stride, metric);
