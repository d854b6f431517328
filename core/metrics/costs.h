/* Choosing a two-class model's threshold from what its mistakes cost. */
#pragma once

#include "core/metrics/outcomes.h"

typedef struct {
    double cost_fp, cost_fn; /* of one false positive, and of one false negative */
} mistake_costs;

#define MAX_MISTAKE_COST 1e15

static inline double mistakes_cost(mistake_costs each, double false_positives, double false_negatives) {
    return each.cost_fp * false_positives + each.cost_fn * false_negatives;
}

/* Refuses costs that are both 0. */
status mistake_costs_check(ctx *, mistake_costs);

/* {positive, threshold, cost, default_cost, confusion, curve: {thresholds, costs}}. The threshold is `chosen`
 * or, if that is NaN, the highest of the outputs that cost least. Costs use the outcomes' weights. */
status cheapest_cut_describe(ctx *, const outcomes *, mistake_costs, double chosen, size_t max_points,
                             cJSON *into);
