#include "core/steps/zero_as_missing.h"

static const param_spec specs[] = {{0}};

static status apply(ctx *cx, const void *state, const step_block *b) {
    const double *in = block_input(b, 0);
    double *out = block_output(b, 0);
    for (size_t i = 0; i < b->rows; i++)
        out[i] = fabs(in[i]) <= LARGEST_ZERO ? NAN : in[i];
    return OK;
}

static double invert(const void *state, double output) {
    return output;
}

const step zero_as_missing_step = {
    .name = "ZeroAsMissing",
    .summary = "Makes each zero a gap, for columns in which 0 stands for \"not recorded\".",
    .differences = "It is LightGBM's zero_as_missing, so a number within 1e-35 of zero counts too.",
    .takes = NUMBERS,
    .accepts = NUMBERS,
    .version = 1,
    .params = specs,
    .apply = apply,
    .invert = invert,
};
