/* The areas that areas.h has no fast way for: with weights, and between pairs of classes. These sort all the
 * rows once for each class. */
#pragma once

#include "core/metrics/areas.h"

status weighted_areas_compute(ctx *, const outcomes *, arena *keep, areas *out);

/* The ROC area between two classes, averaged over the pairs that occur (Hand and Till, 2001): plainly, and
 * with each pair counting by its rows. */
status pairwise_roc_areas(ctx *, const outcomes *, double *plain, double *by_rows);
