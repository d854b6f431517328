/* What the scalers share: a state that shifts and divides, and the statistics that it came from. */
#pragma once

#include "core/steps/step.h"
#include "core/steps/step_kernels.h"

typedef struct {
    rescaling rescaling;
    double statistics[3]; /* only for `describe`; each scaler has its own */
} scaler;

/* A spread too small to divide by counts as 1, and a centre that is not known as 0. */
rescaling rescaling_by(double centre, double spread);

double rescaling_invert(const rescaling *, double output);

double scaler_invert(const void *state, double output);
status scaler_apply(ctx *, const void *state, const step_block *);
status scaler_persist(archive *, const step_input *, void *state);

typedef struct {
    double low, high;
} interval;

/* A parameter that is a list of two ascending numbers, or null for `otherwise`. */
status interval_read(ctx *, const char *name, param_value, interval otherwise, interval *out);
