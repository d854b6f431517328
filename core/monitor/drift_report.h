/* A drift comparison as JSON. */
#pragma once

#include "core/monitor/drift.h"

typedef struct {
    const drift_reference *reference;
    const model_inputs *inputs;
    drift_counts current;
    const table *given, *bound; /* the dataset, before and after inputs_bind; NULL for live traffic */
    bool holds_training_rows;
    bool verdicts_only; /* leave out the bins and the histograms */
} drift_report;

/* Sets "rows", "drifted", "features" and "prediction". */
status drift_describe(ctx *, const drift_report *, cJSON *into);
