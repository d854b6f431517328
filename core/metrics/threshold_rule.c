#include "core/metrics/threshold_rule.h"

#include "core/metrics/confusion.h"
#include "core/metrics/ranking.h"

enum { BY_F1, BY_ACCURACY, BY_BALANCED_ACCURACY, BY_MCC, BY_JACCARD, BY_F1_MACRO };

typedef struct {
    param_value cost_fp, cost_fn, maximize, min_recall, min_precision;
} rule_options;

const param_spec threshold_rule_params[] = {
    {MIXED(rule_options, cost_fp, FORM_REAL | FORM_NULL), .range = BETWEEN(0, MAX_MISTAKE_COST),
     .doc = "What one false positive costs; 1 if only cost_fn is given."},
    {MIXED(rule_options, cost_fn, FORM_REAL | FORM_NULL), .range = BETWEEN(0, MAX_MISTAKE_COST),
     .doc = "What one false negative costs; 1 if only cost_fp is given."},
    {MIXED(rule_options, maximize, FORM_WORD | FORM_NULL),
     .words = WORDS("f1", "accuracy", "balanced_accuracy", "mcc", "jaccard", "f1_macro"),
     .doc = "The metric to make as high as possible."},
    {MIXED(rule_options, min_recall, FORM_REAL | FORM_NULL), .range = ABOVE_UP_TO(0, 1),
     .doc = "The highest threshold that finds this share of the positive rows."},
    {MIXED(rule_options, min_precision, FORM_REAL | FORM_NULL), .range = ABOVE_UP_TO(0, 1),
     .doc = "The threshold that finds the most positive rows with at least this precision."},
    {0},
};

static status read_rule(ctx *cx, const cJSON *json, arena *keep, threshold_rule *rule) {
    rule_options o;
    TRY(params_parse(cx, threshold_rule_params, json, keep, &o));
    bool has_costs = param_is_set(o.cost_fp) || param_is_set(o.cost_fn);
    if (has_costs + param_is_set(o.maximize) + param_is_set(o.min_recall) + param_is_set(o.min_precision) !=
        1)
        return fail_at(cx, "",
                       "Give exactly one rule: cost_fp and cost_fn, maximize, min_recall or min_precision.");
    rule->kind = has_costs                    ? RULE_COSTS
                 : param_is_set(o.maximize)   ? RULE_MAXIMIZE
                 : param_is_set(o.min_recall) ? RULE_MIN_RECALL
                                              : RULE_MIN_PRECISION;
    rule->costs = (mistake_costs){param_number_or(o.cost_fp, 1), param_number_or(o.cost_fn, 1)};
    rule->maximized = o.maximize.word;
    rule->number = param_number_or(o.min_recall, param_number_or(o.min_precision, 0));
    return mistake_costs_check(cx, rule->costs);
}

status threshold_rule_parse(ctx *cx, const param_value *value, arena *keep, void *field) {
    threshold_rule *rule = field;
    *rule =
        (threshold_rule){param_is_set(*value) ? RULE_GIVEN : RULE_NONE, value->number, .json = value->json};
    return value->form == FORM_OBJECT ? read_rule(cx, value->json, keep, rule) : OK;
}

status threshold_rule_check(ctx *cx, const threshold_rule *rule, const output_format *format) {
    if (rule->kind != RULE_NONE && !output_is_binary(format))
        return fail_at(cx, "threshold", "A threshold needs a classifier with exactly two classes.");
    /* Just above 1 accepts no row, which is what the cheapest threshold can be. */
    if (rule->kind == RULE_GIVEN && format->probabilities &&
        (rule->number < 0 || rule->number > nextafter(1, 2)))
        return fail_at(cx, "threshold",
                       "This model gives probabilities, so the threshold must be from 0 to 1.");
    return OK;
}

/* The weight of the rows on each side of one threshold. */
typedef struct {
    double true_positives, false_positives, false_negatives, true_negatives;
} cut;

static double metric_of_cut(int maximized, cut at) {
    enum { NEGATIVE, POSITIVE };
    double right[] = {at.true_negatives, at.true_positives};
    double actual[] = {at.true_negatives + at.false_positives, at.true_positives + at.false_negatives};
    double predicted[] = {at.true_negatives + at.false_negatives, at.true_positives + at.false_positives};
    confusion c = {2, actual[NEGATIVE] + actual[POSITIVE], right, actual, predicted};
    class_scores positive = confusion_class(&c, POSITIVE);
    switch (maximized) {
    case BY_ACCURACY:
        return confusion_accuracy(&c);
    case BY_BALANCED_ACCURACY:
        return (positive.recall + positive.specificity) / 2;
    case BY_MCC:
        return fmax(confusion_mcc(&c), 0);
    case BY_JACCARD:
        return positive.jaccard;
    case BY_F1_MACRO:
        return (positive.f1 + confusion_class(&c, NEGATIVE).f1) / 2;
    default:
        return positive.f1;
    }
}

/* Higher is better. Minus infinity for a cut that the rule forbids. */
static double merit_of_cut(const threshold_rule *rule, cut at) {
    double found = at.true_positives;
    switch (rule->kind) {
    case RULE_COSTS:
        return -mistakes_cost(rule->costs, at.false_positives, at.false_negatives);
    case RULE_MIN_RECALL:
        return found / (found + at.false_negatives) >= rule->number ? 0 : -INFINITY;
    case RULE_MIN_PRECISION:
        return found > 0 && found / (found + at.false_positives) >= rule->number ? found : -INFINITY;
    default:
        return metric_of_cut(rule->maximized, at);
    }
}

static double threshold_at(const ranking *r, size_t point) {
    if (point == 0)
        return nextafter(r->thresholds[1], INFINITY);
    double accepted = r->thresholds[point], refused = r->thresholds[MIN(point + 1, r->points - 1)];
    double halfway = accepted / 2 + refused / 2;
    return halfway > refused ? halfway : accepted;
}

status threshold_rule_solve(ctx *cx, const threshold_rule *rule, const outcomes *scores, double *out) {
    SCRATCH(tmp, cx);
    ranking r;
    accepted_weights w;
    TRY(ranking_build(cx, scores, scores->format->positive, tmp, &r));
    if (r.positives == 0 || r.negatives == 0)
        return fail_at(
            cx, "threshold",
            "The out-of-fold rows are all of one class, so no rule can be solved on them. Give the "
            "threshold as a number.");
    TRY(ranking_weigh(cx, &r, scores, scores->format->positive, tmp, &w));
    double positives = w.positive[r.points - 1], negatives = w.negative[r.points - 1];
    double best = -INFINITY, best_precision = 0;
    for (size_t i = 0; i < r.points; i++) {
        cut at = {w.positive[i], w.negative[i], positives - w.positive[i], negatives - w.negative[i]};
        double merit = merit_of_cut(rule, at);
        best_precision = fmax(best_precision, w.positive[i] / (w.positive[i] + w.negative[i]));
        if (merit > best) {
            best = merit;
            *out = threshold_at(&r, i);
        }
    }
    if (best > -INFINITY)
        return OK;
    return fail_at(cx, "threshold.min_precision",
                   "No threshold reaches a precision of %g out of fold; the best is %.3g. Ask for less, or "
                   "improve the model.",
                   rule->number, best_precision);
}

status threshold_rule_apply(ctx *cx, const threshold_rule *rule, const outcomes *scores,
                            output_format *format) {
    TRY(threshold_rule_check(cx, rule, format));
    double value = rule->number;
    if (threshold_rule_needs_scores(rule))
        TRY(threshold_rule_solve(cx, rule, scores, &value));
    format->has_threshold = rule->kind != RULE_NONE;
    format->threshold = value;
    return OK;
}

cJSON *threshold_to_json(const threshold_rule *rule, const output_format *format) {
    if (!format->has_threshold)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    json_set_number(json, "value", format->threshold);
    json_set(json, "rule",
             threshold_rule_needs_scores(rule) ? cJSON_Duplicate(rule->json, true) : cJSON_CreateNull());
    return json;
}
