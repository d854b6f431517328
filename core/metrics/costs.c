#include "core/metrics/costs.h"

#include "core/base/json/json.h"
#include "core/metrics/confusion.h"
#include "core/metrics/ranking.h"

status mistake_costs_check(ctx *cx, mistake_costs each) {
    if (each.cost_fp == 0 && each.cost_fn == 0)
        return fail_at(cx, "cost_fn", "With both costs 0 every threshold is as good. Make one positive.");
    return OK;
}

static status costs_of_points(ctx *cx, const ranking *r, const outcomes *o, mistake_costs each, arena *keep,
                              double **out) {
    accepted_weights w;
    TRY(ranking_weigh(cx, r, o, o->format->positive, keep, &w));
    *out = TRY_RAW(cx, keep, double, r->points);
    for (size_t i = 0; i < r->points; i++)
        (*out)[i] = mistakes_cost(each, w.negative[i], w.positive[r->points - 1] - w.positive[i]);
    return OK;
}

static status set_cost(ctx *cx, const outcomes *o, mistake_costs each, double threshold, const char *key,
                       cJSON *into) {
    SCRATCH(tmp, cx);
    confusion c;
    TRY(confusion_count(cx, o, threshold, tmp, &c));
    size_t k = o->format->positive;
    json_set_number(into, key, mistakes_cost(each, c.predicted[k] - c.right[k], c.actual[k] - c.right[k]));
    return OK;
}

static status find_cheapest(ctx *cx, const ranking *r, const outcomes *o, mistake_costs each, double *out) {
    SCRATCH(tmp, cx);
    double *costs;
    TRY(costs_of_points(cx, r, o, each, tmp, &costs));
    size_t best = 0;
    for (size_t i = 1; i < r->points; i++)
        best = costs[i] < costs[best] ? i : best;
    *out = r->thresholds[best];
    return OK;
}

status cheapest_cut_describe(ctx *cx, const outcomes *o, mistake_costs each, double chosen, size_t max_points,
                             cJSON *into) {
    SCRATCH(tmp, cx);
    ranking r;
    TRY(ranking_build(cx, o, o->format->positive, tmp, &r));
    /* Accepting no row can be cheapest, and it needs a threshold that can be sent back. */
    r.thresholds[0] = nextafter(r.thresholds[1], INFINITY);
    if (isnan(chosen))
        TRY(find_cheapest(cx, &r, o, each, &chosen));
    json_set(into, "positive", label_to_json(&o->format->classes, o->format->positive));
    json_set_number(into, "threshold", chosen);
    TRY(set_cost(cx, o, each, chosen, "cost", into));
    TRY(set_cost(cx, o, each, NAN, "default_cost", into));
    outcomes counted = *o;
    counted.weights = NULL;
    TRY(confusion_describe(cx, &counted, chosen, json_set(into, "confusion", cJSON_CreateObject())));
    ranking_thin(&r, max_points);
    double *costs;
    TRY(costs_of_points(cx, &r, o, each, tmp, &costs));
    cJSON *curve = json_set(into, "curve", cJSON_CreateObject());
    TRY(json_set_reals(cx, curve, "thresholds", r.thresholds, r.points));
    return json_set_reals(cx, curve, "costs", costs, r.points);
}
