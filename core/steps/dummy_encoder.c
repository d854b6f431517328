#include "core/steps/indicators.h"

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    return indicators_fit_with_reference(cx, params, false, in, keep, state);
}

const step dummy_encoder_step = {
    .name = "DummyEncoder",
    .summary =
        "Makes a 0/1 column for each level but the reference, so coefficients compare with that level.",
    .differences = "It is OneHotEncoder with a dropped level.",
    INDICATOR_STEP,
    .params = reference_specs,
    .params_size = sizeof(reference_params),
    .prepare = reference_prepare,
    .fit = fit,
};
