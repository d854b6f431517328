#include "core/steps/scaler.h"

#include <float.h>

rescaling rescaling_by(double centre, double spread) {
    return (rescaling){.centre = isnan(centre) ? 0 : centre,
                       .divisor = spread >= DBL_MIN ? spread : 1,
                       .low = -INFINITY,
                       .high = INFINITY};
}

double rescaling_invert(const rescaling *r, double output) {
    double shift = (output - r->offset) * r->divisor, input = r->centre + shift;
    /* When the two cancel, what is left is rounding. */
    return fabs(input) < 16 * DBL_EPSILON * fabs(shift) ? 0 : input;
}

double scaler_invert(const void *state, double output) {
    return rescaling_invert(&((const scaler *)state)->rescaling, output);
}

status scaler_apply(ctx *cx, const void *state, const step_block *b) {
    const scaler *s = state;
    step_kernels()->rescale(block_output(b, 0), block_input(b, 0), b->rows, &s->rescaling);
    return OK;
}

status scaler_persist(archive *ar, const step_input *in, void *state) {
    return archive_bytes(ar, state, sizeof(scaler));
}

status interval_read(ctx *cx, const char *name, param_value given, interval otherwise, interval *out) {
    *out = otherwise;
    if (!param_is_set(given))
        return OK;
    const cJSON *first = given.json->child;
    if (cJSON_GetArraySize(given.json) != 2 || first->valuedouble >= first->next->valuedouble)
        return fail_at(cx, name, "\"%s\" must be two numbers with the smaller first, such as [%s, %s].", name,
                       NUMBER_TEXT(otherwise.low), NUMBER_TEXT(otherwise.high));
    *out = (interval){first->valuedouble, first->next->valuedouble};
    return OK;
}
