/* Smooth clipping (Holzmueller, Grinsztajn and Steinwart, 2024): x / sqrt(1 + (x / limit)^2). */
#include "core/steps/soft_clip.h"

static const param_spec specs[] = {
    {REAL(soft_clip, limit, 3), .range = BETWEEN(1e-15, 1e15), .doc = "What the largest values approach."},
    {0},
};

static status fit(ctx *cx, const void *params, const step_input *in, arena *keep, void *state) {
    *(soft_clip *)state = *(const soft_clip *)params;
    return OK;
}

static status apply(ctx *cx, const void *state, const step_block *b) {
    const double *values = block_input(b, 0), limit = ((const soft_clip *)state)->limit;
    double *out = block_output(b, 0);
    for (size_t i = 0; i < b->rows; i++) {
        double ratio = values[i] / limit;
        out[i] = fabs(ratio) > 1e100 ? copysign(limit, ratio) : values[i] / sqrt(1 + ratio * ratio);
    }
    return OK;
}

static double invert(const void *state, double output) {
    double ratio = output / ((const soft_clip *)state)->limit;
    return output / sqrt(1 - ratio * ratio);
}

static status persist(archive *ar, const step_input *in, void *state) {
    return archive_real(ar, &((soft_clip *)state)->limit);
}

const step soft_clip_step = {
    .name = "SoftClip",
    .summary = "Pulls in outliers and leaves small values nearly as they are. It belongs after a scaler.",
    .differences = "It is not in scikit-learn.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .params_size = sizeof(soft_clip),
    .state_size = sizeof(soft_clip),
    .fit = fit,
    .apply = apply,
    .invert = invert,
    .persist = persist,
};
