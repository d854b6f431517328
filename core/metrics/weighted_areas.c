#include "core/metrics/weighted_areas.h"

#include "core/base/pool.h"
#include "core/math/sort.h"
#include "core/metrics/confusion.h"

typedef struct {
    const outcomes *o;
    confusion sizes;
    /* For each judged class and each label: the weight of the pairs of their rows that the judged class's
     * output puts in the right order. A tie counts half. */
    double *ordered;
    areas areas;
} area_sweep;

/* Goes down the rows from the class's highest output, one run of equal outputs at a time. */
static status sweep_class(ctx *cx, void *argument, size_t index) {
    const area_sweep *w = argument;
    const outcomes *o = w->o;
    SCRATCH(tmp, cx);
    size_t label = judged_class(o->format, index), width = output_width(o->format);
    double *negated = TRY_RAW(cx, tmp, double, o->count), *ordered = w->ordered + index * w->sizes.classes;
    uint32_t *rows = TRY_RAW(cx, tmp, uint32_t, o->count);
    for (uint32_t i = 0; i < o->count; i++) {
        negated[i] = -o->outputs[i * width + label];
        rows[i] = i;
    }
    TRY(sort_reals(cx, negated, rows, o->count));
    double found = 0, accepted = 0, precision_sum = 0;
    for (size_t start = 0, end = 0; start < o->count; start = end) {
        double tied = 0;
        for (; end < o->count && negated[end] == negated[start]; end++) {
            tied += o->actual[rows[end]] == (double)label ? outcome_weight(o, rows[end]) : 0;
            accepted += outcome_weight(o, rows[end]);
        }
        for (size_t at = start; at < end; at++)
            ordered[(size_t)o->actual[rows[at]]] += outcome_weight(o, rows[at]) * (found + tied / 2);
        found += tied;
        precision_sum += tied * found / accepted;
    }
    double others = 0, above_others = 0;
    for (size_t k = 0; k < w->sizes.classes; k++) {
        others += k == label ? 0 : w->sizes.actual[k];
        above_others += k == label ? 0 : ordered[k];
    }
    w->areas.roc[index] = found > 0 && others > 0 ? above_others / found / others : NAN;
    w->areas.precision[index] = found > 0 ? precision_sum / found : NAN;
    return OK;
}

static status sweep_classes(ctx *cx, const outcomes *o, arena *keep, area_sweep *w) {
    size_t count = judged_count(o->format);
    *w =
        (area_sweep){o, .areas = {count, TRY_RAW(cx, keep, double, count), TRY_RAW(cx, keep, double, count)}};
    TRY(confusion_of_guess(cx, o, 0, keep, &w->sizes));
    w->ordered = TRY_NEW(cx, keep, double, count * w->sizes.classes);
    return parallel_for(cx, count, sweep_class, w);
}

status weighted_areas_compute(ctx *cx, const outcomes *o, arena *keep, areas *out) {
    area_sweep w;
    TRY(sweep_classes(cx, o, keep, &w));
    *out = w.areas;
    return OK;
}

status pairwise_roc_areas(ctx *cx, const outcomes *o, double *plain, double *by_rows) {
    SCRATCH(tmp, cx);
    area_sweep w;
    TRY(sweep_classes(cx, o, tmp, &w));
    if (output_is_binary(o->format)) {
        *plain = *by_rows = w.areas.roc[0];
        return OK;
    }
    const double *sizes = w.sizes.actual;
    double sum = 0, pairs = 0, sum_by_rows = 0, rows = 0;
    for (size_t a = 0, stride = w.sizes.classes; a < w.areas.count; a++) {
        for (size_t b = 0; b < a; b++) {
            if (sizes[a] == 0 || sizes[b] == 0)
                continue;
            double area = (w.ordered[a * stride + b] + w.ordered[b * stride + a]) / 2 / sizes[a] / sizes[b];
            sum += area;
            pairs++;
            sum_by_rows += area * (sizes[a] + sizes[b]);
            rows += sizes[a] + sizes[b];
        }
    }
    *plain = pairs > 0 ? sum / pairs : NAN;
    *by_rows = pairs > 0 ? sum_by_rows / rows : NAN;
    return OK;
}
