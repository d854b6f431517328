/* Whether rows have moved away from a model's training rows. */
#pragma once

#include "core/monitor/drift_counts.h"
#include "core/pipeline/drift_reference.h"

typedef struct {
    double distance; /* the population stability index; NaN if either side has no rows */
    double p_value;  /* the chance of so large a difference between samples of one population */
    bool drifted;
} drift_verdict;

/* Compares histogram j of `current` with the reference's. */
drift_verdict drift_compare(const drift_reference *, const drift_counts *current, size_t j);

size_t drift_count_drifted_inputs(const drift_reference *, const drift_counts *current);

/* Counts every row of `bound`, and the predictions for a sample. If the model refuses to predict them, that
 * is a warning, and no predictions are counted. */
status drift_count_table(ctx *, const drift_reference *, const pipeline *, const table *bound, arena *keep,
                         drift_counts *out);
