#include "core/steps/indicators.h"

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    return indicators_fit_with_reference(cx, params, true, in, keep, state);
}

const step effect_encoder_step = {
    .name = "EffectEncoder",
    .summary = "Dummy coding with -1 for the reference, so coefficients compare with the mean of the levels.",
    .differences = "scikit-learn has none; it is sum coding in R and patsy.",
    INDICATOR_STEP,
    .params = reference_specs,
    .params_size = sizeof(reference_params),
    .prepare = reference_prepare,
    .fit = fit,
};
