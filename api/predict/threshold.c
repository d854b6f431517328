#include "api/predict/threshold.h"

#include "core/metrics/threshold_rule.h"

const param_spec threshold_params[] = {
    {MIXED(threshold_query, threshold, FORM_REAL | FORM_NULL),
     .doc = "With two classes: a row is positive if its probability, or else its score, is at least this. It "
            "overrides the model's own threshold."},
    {0},
};

status threshold_for(ctx *cx, threshold_query q, const output_format *format, double *out) {
    *out = output_threshold(format, param_number_or(q.threshold, NAN));
    return param_is_set(q.threshold) ? threshold_rule_check(cx, &(threshold_rule){RULE_GIVEN, *out}, format)
                                     : OK;
}
