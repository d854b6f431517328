#include "api/predict/threshold.h"

const param_spec threshold_params[] = {
    {MIXED(threshold_query, threshold, FORM_REAL | FORM_NULL),
     .doc = "With two classes: a row is positive if its probability, or else its score, is at least this."},
    {0},
};

status threshold_for(ctx *cx, threshold_query q, const output_format *format, double *out) {
    *out = param_number_or(q.threshold, NAN);
    if (!isnan(*out) && !output_is_binary(format))
        return fail_at(cx, "threshold", "A threshold needs a classifier with exactly two classes.");
    /* Just above 1 accepts no row, which is what the cheapest threshold can be. */
    if (format->probabilities && (*out < 0 || *out > nextafter(1, 2)))
        return fail_at(cx, "threshold",
                       "This model gives probabilities, so the threshold must be from 0 to 1.");
    return OK;
}
