/* PowerTransformer's work on one column, which a model's target can also go through. */
#pragma once

#include "core/steps/scaler.h"

typedef struct {
    bool box_cox;
    double lambda;
    double pivot; /* the logarithm that is sent to 0, with slope 1 */
    rescaling rescaling;
} power_state;

/* The result is standardised. */
status power_fit_yeo_johnson(ctx *, const double *values, size_t count, power_state *out);
void power_apply_yeo_johnson(const power_state *, double *values, size_t count);

/* The curves for logarithms that are not negative, and for those that are. */
void power_curves(const power_state *, power_curve sides[static 2]);

/* The value that gives `output`, or the most extreme one if none does. */
double power_invert(const power_state *, double output);

status power_persist(archive *, power_state *);
