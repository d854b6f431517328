#include "core/metrics/residuals.h"

#include "core/base/json/json.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

/* NumPy's bins: equal widths, each holding its left edge, and the last its right one too. */
static status draw_histogram(ctx *cx, const double *values, value_summary all, size_t bins, cJSON *into) {
    SCRATCH(tmp, cx);
    double *edges = TRY_NEW(cx, tmp, double, 2 * bins + 1), *counts = edges + bins + 1;
    double margin = all.min == all.max ? 0.5 : 0, low = all.min - margin, high = all.max + margin;
    double width = (high - low) / (double)bins;
    for (size_t b = 0; b <= bins; b++)
        edges[b] = b == bins ? high : low + (double)b * width;
    for (size_t i = 0; i < all.count; i++) {
        double position = (values[i] - low) / width;
        counts[position < (double)bins ? (uint32_t)position : bins - 1]++;
    }
    TRY(json_set_reals(cx, into, "edges", edges, bins + 1));
    return json_set_reals(cx, into, "counts", counts, bins);
}

status residuals_describe(ctx *cx, const outcomes *o, size_t bins, cJSON *into) {
    SCRATCH(tmp, cx);
    double *residuals = TRY_COPY(cx, tmp, double, o->actual, o->count), squares = 0;
    kernels()->add_scaled(residuals, -1, o->outputs, o->count);
    value_summary all = kernels()->summarize(residuals, NULL, o->count);
    double mean = all.sum / (double)o->count;
    for (size_t i = 0; i < o->count; i++)
        squares += (residuals[i] - mean) * (residuals[i] - mean);
    json_set_number(into, "mean", mean);
    json_set_number(into, "std", sqrt(squares / (double)(o->count - 1)));
    json_set_number(into, "min", all.min);
    json_set_number(into, "q25", quantile_of(residuals, o->count, 0.25));
    json_set_number(into, "median", quantile_of(residuals, o->count, 0.5));
    json_set_number(into, "q75", quantile_of(residuals, o->count, 0.75));
    json_set_number(into, "max", all.max);
    return draw_histogram(cx, residuals, all, bins, json_set(into, "histogram", cJSON_CreateObject()));
}

status residuals_list(ctx *cx, const outcomes *o, size_t max_points, cJSON *into) {
    SCRATCH(tmp, cx);
    size_t count = MIN(max_points, o->count);
    double *actual = TRY_RAW(cx, tmp, double, 3 * count), *predicted = actual + count,
                                                          *residuals = predicted + count;
    for (size_t i = 0; i < count; i++) {
        size_t row = i * o->count / count;
        actual[i] = o->actual[row];
        predicted[i] = o->outputs[row];
        residuals[i] = actual[i] - predicted[i];
    }
    TRY(json_set_reals(cx, into, "actual", actual, count));
    TRY(json_set_reals(cx, into, "predicted", predicted, count));
    return json_set_reals(cx, into, "residuals", residuals, count);
}
