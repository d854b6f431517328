/* How a two-class model's threshold is chosen: it is given, or it is solved from scores and their labels. */
#pragma once

#include "core/base/json/params.h"
#include "core/metrics/costs.h"

typedef enum {
    RULE_NONE, /* the class with the larger output wins */
    RULE_GIVEN,
    RULE_COSTS,
    RULE_MAXIMIZE,
    RULE_MIN_RECALL,
    RULE_MIN_PRECISION
} threshold_rule_kind;

typedef struct {
    threshold_rule_kind kind;
    double number; /* the given threshold, or the least recall or precision */
    mistake_costs costs;
    int maximized;     /* which of the words of "maximize" */
    const cJSON *json; /* as the request has it */
} threshold_rule;

extern const param_spec threshold_rule_params[];

status threshold_rule_parse(ctx *, const param_value *, arena *keep, void *field);

#define THRESHOLD_RULE_PARAM(owner)                                                                          \
    PARAM_FIELD(owner, threshold, threshold_rule),                                                           \
        .forms = FORM_REAL | FORM_OBJECT | FORM_NULL, .members = threshold_rule_params,                      \
        .parse = threshold_rule_parse,                                                                       \
        .doc = "With two classes: the probability, or else the score, from which a row is positive. A "      \
               "number, or a rule that is solved on out-of-fold scores of the training rows."

static inline bool threshold_rule_needs_scores(const threshold_rule *rule) {
    return rule->kind > RULE_GIVEN;
}

/* Refuses a rule that cannot apply to a model with these outputs. */
status threshold_rule_check(ctx *, const threshold_rule *, const output_format *);

/* The best threshold for `scores`, by their weights. It lies halfway between the last score that it accepts
 * and the next, so that new rows in the gap go to the nearer side. Of equally good ones, the highest wins. */
status threshold_rule_solve(ctx *, const threshold_rule *, const outcomes *scores, double *out);

/* Gives `format` the rule's threshold, or none. `scores` is read only if the rule needs scores. */
status threshold_rule_apply(ctx *, const threshold_rule *, const outcomes *scores, output_format *format);

/* {value, rule}, or null if the format has no threshold. */
cJSON *threshold_to_json(const threshold_rule *, const output_format *);
