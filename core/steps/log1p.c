#include "core/steps/step.h"
#include "core/steps/step_kernels.h"

static const param_spec specs[] = {{0}};

static status apply(ctx *cx, const void *state, const step_block *b) {
    TRY(require_above(cx, b, -1, "Log1p", "Leave that column out of the step, or use PowerTransformer."));
    step_kernels()->log1p(block_output(b, 0), block_input(b, 0), b->rows, false);
    return OK;
}

static double invert(const void *state, double output) {
    return expm1(output);
}

const step log1p_step = {
    .name = "Log1p",
    .summary = "Replaces each value by log(1 + value), which pulls in a long right tail.",
    .differences = "It is FunctionTransformer(numpy.log1p), but refuses a value of -1 or less.",
    .takes = NUMBERS,
    .accepts = NUMBERS | DATES,
    .version = 1,
    .params = specs,
    .apply = apply,
    .invert = invert,
};
