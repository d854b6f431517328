#include "core/metrics/curves.h"

#include "core/base/pool.h"
#include "core/math/sort.h"
#include "core/metrics/areas.h"
#include "core/metrics/ranking.h"
#include "core/metrics/undefined.h"

typedef struct drawing {
    const outcomes *o;
    status (*draw)(ctx *, const struct drawing *, size_t label, cJSON *curve);
    size_t max_points, bins;
    bin_strategy strategy;
    areas *areas; /* optional: computed meanwhile, in `keep` */
    arena *keep;
    cJSON **curves;
} drawing;

static status draw_one(ctx *cx, void *argument, size_t index) {
    const drawing *d = argument;
    if (index == judged_count(d->o->format))
        return areas_compute(cx, d->o, d->keep, d->areas);
    return d->draw(cx, d, judged_class(d->o->format, index), d->curves[index]);
}

static status draw_all(ctx *cx, drawing d, cJSON *into) {
    SCRATCH(tmp, cx);
    const output_format *format = d.o->format;
    cJSON *list = json_set(into, "curves", cJSON_CreateArray());
    d.curves = TRY_RAW(cx, tmp, cJSON *, judged_count(format));
    for (size_t i = 0; i < judged_count(format); i++) {
        d.curves[i] = json_append(list, cJSON_CreateObject());
        json_set(d.curves[i], "positive", label_to_json(&format->classes, judged_class(format, i)));
    }
    return parallel_for(cx, judged_count(format) + (d.areas != NULL), draw_one, &d);
}

/* Gives each curve its area, and the whole their mean. */
static void set_areas(const char *key, const double *values, size_t count, cJSON *into) {
    size_t i = 0;
    undefined_reason reason = NEVER_OCCURS;
    cJSON *curve;
    cJSON_ArrayForEach(curve, json_get(into, "curves")) {
        bool occurs = json_number(curve, "positives") > 0;
        reason = occurs ? ONE_ACTUAL_CLASS : reason;
        json_set_number(curve, key, values[i++]);
        explain_if_null(curve, key, occurs ? ONE_ACTUAL_CLASS : NEVER_OCCURS);
    }
    json_set_number(into, key, mean_of_defined(values, count));
    explain_if_null(into, key, reason);
}

static void set_class_sizes(const ranking *r, cJSON *curve) {
    json_set_count(curve, "positives", r->positives);
    json_set_count(curve, "negatives", r->negatives);
}

static status draw_roc(ctx *cx, const drawing *d, size_t label, cJSON *curve) {
    SCRATCH(tmp, cx);
    ranking r;
    TRY(ranking_build(cx, d->o, label, tmp, &r));
    ranking_keep_corners(&r);
    ranking_thin(&r, d->max_points);
    double *fpr = TRY_RAW(cx, tmp, double, 2 * r.points), *tpr = fpr + r.points;
    for (size_t i = 0; i < r.points; i++) {
        fpr[i] = r.false_positives[i] / (double)r.negatives;
        tpr[i] = r.true_positives[i] / (double)r.positives;
    }
    set_class_sizes(&r, curve);
    TRY(json_set_reals(cx, curve, "fpr", fpr, r.points));
    TRY(json_set_reals(cx, curve, "tpr", tpr, r.points));
    return json_set_reals(cx, curve, "thresholds", r.thresholds, r.points);
}

status roc_describe(ctx *cx, const outcomes *o, size_t max_points, cJSON *into) {
    SCRATCH(tmp, cx);
    areas a = {0};
    json_set_number(into, "auc", NAN); /* so that it comes before the long lists */
    TRY(draw_all(cx, (drawing){o, draw_roc, .max_points = max_points, .areas = &a, .keep = tmp}, into));
    set_areas("auc", a.roc, a.count, into);
    return OK;
}

static status draw_precision_recall(ctx *cx, const drawing *d, size_t label, cJSON *curve) {
    SCRATCH(tmp, cx);
    ranking r;
    TRY(ranking_build(cx, d->o, label, tmp, &r));
    ranking_thin(&r, d->max_points);
    double *precision = TRY_RAW(cx, tmp, double, 3 * r.points);
    double *recall = precision + r.points, *thresholds = recall + r.points;
    for (size_t i = 0; i < r.points; i++) {
        size_t from = r.points - 1 - i;
        double found = r.true_positives[from];
        precision[i] = from == 0 ? 1 : found / (found + r.false_positives[from]);
        recall[i] = found / (double)r.positives;
        thresholds[i] = r.thresholds[from];
    }
    set_class_sizes(&r, curve);
    TRY(json_set_reals(cx, curve, "precision", precision, r.points));
    TRY(json_set_reals(cx, curve, "recall", recall, r.points));
    return json_set_reals(cx, curve, "thresholds", thresholds, r.points);
}

status precision_recall_describe(ctx *cx, const outcomes *o, size_t max_points, cJSON *into) {
    SCRATCH(tmp, cx);
    areas a = {0};
    json_set_number(into, "average_precision", NAN);
    TRY(draw_all(cx, (drawing){o, draw_precision_recall, .max_points = max_points, .areas = &a, .keep = tmp},
                 into));
    set_areas("average_precision", a.precision, a.count, into);
    return OK;
}

/* The `bins - 1` inner edges. A value on an edge belongs to the bin below it. */
static status find_edges(ctx *cx, const drawing *d, size_t label, double *edges) {
    for (size_t b = 1; b < d->bins; b++)
        edges[b - 1] = (double)b * (1 / (double)d->bins); /* rounded as NumPy's linspace is */
    if (d->strategy == BINS_UNIFORM)
        return OK;
    SCRATCH(tmp, cx);
    const outcomes *o = d->o;
    double *sorted = TRY_RAW(cx, tmp, double, o->count);
    for (size_t i = 0; i < o->count; i++)
        sorted[i] = o->outputs[i * output_width(o->format) + label];
    TRY(sort_reals(cx, sorted, NULL, o->count));
    /* No value lies between a quantile and the value below it, so that one makes the same bins. */
    for (size_t b = 1; b < d->bins; b++)
        edges[b - 1] = sorted[b * (o->count - 1) / d->bins];
    return OK;
}

static status draw_calibration(ctx *cx, const drawing *d, size_t label, cJSON *curve) {
    SCRATCH(tmp, cx);
    const outcomes *o = d->o;
    double *edges = TRY_NEW(cx, tmp, double, 4 * d->bins), *counts = edges + d->bins;
    double *promised = counts + d->bins, *observed = promised + d->bins, squared = 0, gap = 0;
    TRY(find_edges(cx, d, label, edges));
    size_t width = output_width(o->format), kept = 0;
    for (size_t i = 0; i < o->count; i++) {
        double chance = o->outputs[i * width + label], happened = o->actual[i] == (double)label;
        size_t bin = count_below(edges, d->bins - 1, chance);
        counts[bin]++;
        promised[bin] += chance;
        observed[bin] += happened;
        squared += (chance - happened) * (chance - happened);
    }
    for (size_t b = 0; b < d->bins; b++) {
        if (counts[b] == 0)
            continue;
        gap += fabs(promised[b] - observed[b]);
        promised[kept] = promised[b] / counts[b];
        observed[kept] = observed[b] / counts[b];
        counts[kept++] = counts[b];
    }
    json_set_number(curve, "brier", squared / (double)o->count);
    json_set_number(curve, "calibration_error", gap / (double)o->count);
    TRY(json_set_reals(cx, curve, "prob_pred", promised, kept));
    TRY(json_set_reals(cx, curve, "prob_true", observed, kept));
    return json_set_reals(cx, curve, "counts", counts, kept);
}

status calibration_describe(ctx *cx, const outcomes *o, size_t bins, bin_strategy strategy, cJSON *into) {
    return draw_all(cx, (drawing){o, draw_calibration, .bins = bins, .strategy = strategy}, into);
}
