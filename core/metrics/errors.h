/* A regressor's metrics. All need at least one row. */
#pragma once

#include "core/metrics/outcomes.h"
#include "core/metrics/scorers.h"

/* Sets r2, mse, rmse and mae among `values`. Row i's prediction is outputs[i * step]. */
void usual_errors(const outcomes *, const double *outputs, size_t step, double *values);

/* One of those that are only on request. */
status requested_error(ctx *, const outcomes *, scorer, double *out);

/* The pinball loss of the best constant prediction, which is that quantile of the targets. */
status constant_pinball(ctx *, const outcomes *, double quantile, double *out);
