#include "core/metrics/ranking.h"

#include "core/base/json.h"
#include "core/math/sort.h"

status ranking_build(ctx *cx, const outcomes *o, size_t label, arena *keep, ranking *out) {
    SCRATCH(tmp, cx);
    size_t width = output_width(o->format);
    double *negated = TRY_RAW(cx, keep, double, o->count + 1);
    uint32_t *is_positive = TRY_RAW(cx, tmp, uint32_t, o->count);
    for (size_t i = 0; i < o->count; i++) {
        negated[i + 1] = -o->outputs[i * width + label];
        is_positive[i] = o->actual[i] == (double)label;
    }
    TRY(sort_reals(cx, negated + 1, is_positive, o->count));
    *out = (ranking){.points = 1, .thresholds = negated};
    out->true_positives = TRY_RAW(cx, keep, uint32_t, o->count + 1);
    out->false_positives = TRY_RAW(cx, keep, uint32_t, o->count + 1);
    out->thresholds[0] = INFINITY;
    out->true_positives[0] = out->false_positives[0] = 0;
    for (size_t i = 1; i <= o->count; i++) {
        out->positives += is_positive[i - 1];
        if (i < o->count && negated[i + 1] == negated[i])
            continue;
        out->thresholds[out->points] = 0 - negated[i];
        out->true_positives[out->points] = (uint32_t)out->positives;
        out->false_positives[out->points++] = (uint32_t)(i - out->positives);
    }
    out->negatives = o->count - out->positives;
    return OK;
}

double ranking_auc(const ranking *r) {
    uint64_t twice_area = 0;
    for (size_t i = 1; i < r->points; i++)
        twice_area += (uint64_t)(r->false_positives[i] - r->false_positives[i - 1]) *
                      ((uint64_t)r->true_positives[i] + r->true_positives[i - 1]);
    return r->positives && r->negatives
               ? (double)twice_area / (2 * (double)r->positives * (double)r->negatives)
               : NAN;
}

double ranking_average_precision(const ranking *r) {
    double sum = 0;
    for (size_t i = 1; i < r->points; i++) {
        double found = r->true_positives[i];
        sum += (found - r->true_positives[i - 1]) * found / (found + r->false_positives[i]);
    }
    return r->positives ? sum / (double)r->positives : NAN;
}

static bool is_corner(const ranking *r, size_t i) {
    if (i <= 1 || i + 1 == r->points)
        return true;
    const uint32_t *tp = r->true_positives + i, *fp = r->false_positives + i;
    return tp[1] - tp[0] != tp[0] - tp[-1] || fp[1] - fp[0] != fp[0] - fp[-1];
}

/* Picks the points that scikit-learn keeps and then, if they are too many, ones evenly spaced
 * along the curve, always with both ends. */
static size_t choose_points(const ranking *r, size_t max_points, uint32_t *chosen) {
    size_t count = 0, kept = 1;
    for (uint32_t i = 0; i < r->points; i++)
        if (is_corner(r, i))
            chosen[count++] = i;
    if (count <= max_points)
        return count;
    double spacing = 2 / (double)(max_points - 1), next = spacing;
    for (size_t i = 1; i + 1 < count && kept + 1 < max_points; i++) {
        double travelled = r->true_positives[chosen[i]] / (double)MAX(r->positives, 1) +
                           r->false_positives[chosen[i]] / (double)MAX(r->negatives, 1);
        if (travelled >= next) {
            chosen[kept++] = chosen[i];
            next = (floor(travelled / spacing) + 1) * spacing;
        }
    }
    chosen[kept++] = chosen[count - 1];
    return kept;
}

static status describe_curve(ctx *cx, const outcomes *o, size_t label, size_t max_points, cJSON *into) {
    SCRATCH(tmp, cx);
    ranking r;
    TRY(ranking_build(cx, o, label, tmp, &r));
    uint32_t *chosen = TRY_RAW(cx, tmp, uint32_t, r.points);
    size_t count = choose_points(&r, max_points, chosen);
    double *fpr = TRY_RAW(cx, tmp, double, 3 * count), *tpr = fpr + count, *thresholds = tpr + count;
    for (size_t i = 0; i < count; i++) {
        fpr[i] = r.false_positives[chosen[i]] / (double)r.negatives;
        tpr[i] = r.true_positives[chosen[i]] / (double)r.positives;
        thresholds[i] = r.thresholds[chosen[i]];
    }
    json_set(into, "positive", label_to_json(&o->format->classes, label));
    json_set_number(into, "auc", ranking_auc(&r));
    TRY(json_set_reals(cx, into, "fpr", fpr, count));
    TRY(json_set_reals(cx, into, "tpr", tpr, count));
    return json_set_reals(cx, into, "thresholds", thresholds, count);
}

status roc_describe(ctx *cx, const outcomes *o, size_t max_points, cJSON *into) {
    json_set_number(into, "auc", NAN);
    cJSON *curves = json_set(into, "curves", cJSON_CreateArray());
    double sum = 0, defined = 0;
    for (size_t label = 0; label < output_width(o->format); label++) {
        if (output_is_binary(o->format) && label != o->format->positive)
            continue;
        cJSON *curve = json_append(curves, cJSON_CreateObject());
        TRY(describe_curve(cx, o, label, max_points, curve));
        double auc = json_number(curve, "auc");
        sum += isnan(auc) ? 0 : auc;
        defined += !isnan(auc);
    }
    json_set_number(into, "auc", sum / defined);
    return OK;
}
