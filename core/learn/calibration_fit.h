/* Fitting a calibration to a classifier's outputs on rows that it did not learn from. */
#pragma once

#include "core/learn/estimator.h"
#include "core/model/calibration.h"

/* `outputs` has a value for each class and each of the samples. `out` has its `method` and `of_probabilities`
 * set. */
status calibration_fit(ctx *, const samples *, const double *outputs, arena *keep, calibration *out);
