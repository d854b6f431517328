/* Training rows put in order of class, so that each class is one run. */
#pragma once

#include "core/learn/estimator.h"

/* The order within a class is kept. A regression's rows are one group. */
typedef struct {
    size_t count;
    const size_t *starts; /* group k is positions starts[k] up to starts[k + 1] */
    row_set rows;
    const double *weights;     /* never NULL */
    const double *totals;      /* each group's weight */
    const uint32_t *positions; /* of each row among the samples */
} class_groups;

status class_groups_build(ctx *, const samples *, arena *keep, class_groups *out);

static inline size_t group_size(const class_groups *g, size_t k) {
    return g->starts[k + 1] - g->starts[k];
}
