#include "core/metrics/costs.h"

#include "core/base/json/json.h"
#include "core/metrics/confusion.h"
#include "core/metrics/ranking.h"

static double total_cost(mistake_costs each, double false_positives, double false_negatives) {
    return each.cost_fp * false_positives + each.cost_fn * false_negatives;
}

static double cost_at(const ranking *r, mistake_costs each, size_t point) {
    return total_cost(each, r->false_positives[point], (double)(r->positives - r->true_positives[point]));
}

static status set_default_cost(ctx *cx, const outcomes *o, mistake_costs each, cJSON *into) {
    SCRATCH(tmp, cx);
    confusion c;
    TRY(confusion_count(cx, o, NAN, tmp, &c));
    size_t k = o->format->positive;
    json_set_number(into, "default_cost",
                    total_cost(each, c.predicted[k] - c.right[k], c.actual[k] - c.right[k]));
    return OK;
}

static status draw_costs(ctx *cx, const ranking *r, mistake_costs each, cJSON *curve) {
    SCRATCH(tmp, cx);
    double *costs = TRY_RAW(cx, tmp, double, r->points);
    for (size_t i = 0; i < r->points; i++)
        costs[i] = cost_at(r, each, i);
    TRY(json_set_reals(cx, curve, "thresholds", r->thresholds, r->points));
    return json_set_reals(cx, curve, "costs", costs, r->points);
}

status cheapest_cut_describe(ctx *cx, const outcomes *o, mistake_costs each, size_t max_points, cJSON *into) {
    SCRATCH(tmp, cx);
    ranking r;
    TRY(ranking_build(cx, o, o->format->positive, tmp, &r));
    /* Accepting no row can be cheapest, and it needs a threshold that can be sent back. */
    r.thresholds[0] = nextafter(r.thresholds[1], INFINITY);
    size_t best = 0;
    for (size_t i = 1; i < r.points; i++)
        if (cost_at(&r, each, i) < cost_at(&r, each, best))
            best = i;
    json_set(into, "positive", label_to_json(&o->format->classes, o->format->positive));
    json_set_number(into, "threshold", r.thresholds[best]);
    json_set_number(into, "cost", cost_at(&r, each, best));
    TRY(set_default_cost(cx, o, each, into));
    TRY(confusion_describe(cx, o, r.thresholds[best], json_set(into, "confusion", cJSON_CreateObject())));
    ranking_thin(&r, max_points);
    return draw_costs(cx, &r, each, json_set(into, "curve", cJSON_CreateObject()));
}
