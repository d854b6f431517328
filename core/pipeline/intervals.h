/* A regressor's prediction intervals, from the held-out and out-of-fold outcomes that the model stores. They
 * are drawn on the scale that the target was learnt on. */
#pragma once

#include "core/pipeline/model.h"

/* Makes room for what the first request for an interval works out, so that neither training nor loading pays
 * for it. Call it once the model has its outcomes. */
status intervals_reserve(ctx *, arena *keep, model *);

/* Refuses a classifier, and gives E_CONFLICT if the model has too few rows for the level. */
status intervals_check(ctx *, const model *, double level);

/* Fills `lower` and `upper` for `count` predictions. Threads may share the model. */
status intervals_compute(ctx *, const model *, double level, const double *predictions, size_t count,
                         double *lower, double *upper);
