#include "core/metrics/outcomes_pick.h"

status outcomes_pick(ctx *cx, const outcomes *o, row_set positions, arena *keep, outcomes *out) {
    double *actual, *outputs, *weights;
    TRY(rows_pick(cx, positions, o->actual, keep, &actual));
    TRY(rows_pick(cx, positions, o->weights, keep, &weights));
    TRY(rows_pick_wide(cx, positions, o->outputs, output_width(o->format), keep, &outputs));
    *out = (outcomes){o->format, positions.count, actual, outputs, .weights = weights};
    for (size_t i = 0; o->all_labels && i < positions.count; i++)
        if (actual[i] >= (double)labels_count(&o->format->classes))
            out->all_labels = o->all_labels;
    return OK;
}
