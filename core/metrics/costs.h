/* Choosing a two-class model's threshold from what its mistakes cost. */
#pragma once

#include "core/metrics/outcomes.h"

typedef struct {
    double cost_fp, cost_fn; /* of one false positive, and of one false negative */
} mistake_costs;

/* {positive, threshold, cost, default_cost, confusion, curve: {thresholds, costs}}.
 * Of cuts that cost the same, the highest wins. */
status cheapest_cut_describe(ctx *, const outcomes *, mistake_costs, size_t max_points, cJSON *into);
