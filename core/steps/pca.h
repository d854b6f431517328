/* PCA's state. */
#pragma once

#include "core/steps/step.h"

typedef struct {
    size_t count, width, rows;
    double *means;
    double *components; /* count x width, row by row */
    double *deviations; /* along each component */
    double total_deviation;
    bool whiten;
} projection;

/* What output k is multiplied by: 1, unless it is whitened. */
double projection_scale(const projection *, size_t k);
