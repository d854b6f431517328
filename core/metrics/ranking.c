#include "core/metrics/ranking.h"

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

static size_t first_point_accepting(const ranking *r, double output) {
    size_t low = 1, high = r->points - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (r->thresholds[middle] <= output)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

status ranking_weigh(ctx *cx, const ranking *r, const outcomes *o, size_t label, arena *keep,
                     accepted_weights *out) {
    out->positive = TRY_NEW(cx, keep, double, r->points);
    out->negative = TRY_NEW(cx, keep, double, r->points);
    for (size_t i = 0, width = output_width(o->format); o->weights && i < o->count; i++) {
        double *side = o->actual[i] == (double)label ? out->positive : out->negative;
        side[first_point_accepting(r, o->outputs[i * width + label])] += o->weights[i];
    }
    for (size_t i = 1; i < r->points; i++) {
        out->positive[i] += o->weights ? out->positive[i - 1] : r->true_positives[i];
        out->negative[i] += o->weights ? out->negative[i - 1] : r->false_positives[i];
    }
    return OK;
}

static void move_point(ranking *r, size_t from, size_t to) {
    r->thresholds[to] = r->thresholds[from];
    r->true_positives[to] = r->true_positives[from];
    r->false_positives[to] = r->false_positives[from];
}

void ranking_keep_corners(ranking *r) {
    if (r->points <= 3)
        return;
    const uint32_t *tp = r->true_positives, *fp = r->false_positives;
    uint32_t tp_step = tp[2] - tp[1], fp_step = fp[2] - fp[1];
    size_t kept = 2;
    for (size_t i = 2; i + 1 < r->points; i++) {
        uint32_t next_tp_step = tp[i + 1] - tp[i], next_fp_step = fp[i + 1] - fp[i];
        move_point(r, i, kept);
        kept += (next_tp_step != tp_step) | (next_fp_step != fp_step);
        tp_step = next_tp_step;
        fp_step = next_fp_step;
    }
    move_point(r, r->points - 1, kept);
    r->points = kept + 1;
}

void ranking_thin(ranking *r, size_t max_points) {
    if (r->points <= max_points)
        return;
    double steps = (double)(max_points - 1) / ((r->positives > 0) + (r->negatives > 0)), next = 1;
    double per_positive = steps / (double)MAX(r->positives, 1),
           per_negative = steps / (double)MAX(r->negatives, 1);
    size_t kept = 1;
    for (size_t i = 1; i + 1 < r->points && kept + 1 < max_points; i++) {
        double travelled = r->true_positives[i] * per_positive + r->false_positives[i] * per_negative;
        if (travelled >= next) {
            move_point(r, i, kept++);
            next = floor(travelled) + 1;
        }
    }
    move_point(r, r->points - 1, kept);
    r->points = kept + 1;
}
