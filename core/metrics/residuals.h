/* A regressor's residuals: actual less predicted. */
#pragma once

#include "core/metrics/outcomes.h"

/* {mean, std, min, q25, median, q75, max, histogram: {edges, counts}} */
status residuals_describe(ctx *, const outcomes *, size_t bins, cJSON *into);

/* {actual, predicted, residuals}, for at most `max_points` evenly spaced rows. */
status residuals_list(ctx *, const outcomes *, size_t max_points, cJSON *into);
