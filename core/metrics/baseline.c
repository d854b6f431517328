#include "core/metrics/baseline.h"

#include "core/math/kernels.h"
#include "core/metrics/errors.h"

status guess_fit(ctx *cx, const outcomes *o, arena *keep, double **out) {
    size_t width = output_width(o->format);
    double *guess = *out = TRY_NEW(cx, keep, double, width);
    if (output_is_class(o->format))
        for (size_t i = 0; i < o->count; i++)
            guess[(uint32_t)o->actual[i]]++;
    else
        guess[0] = kernels()->summarize(o->actual, NULL, o->count).sum;
    for (size_t k = 0; k < width; k++)
        guess[k] /= (double)o->count;
    return OK;
}

static cJSON *guess_to_json(const output_format *format, const double *guess) {
    cJSON *json = cJSON_CreateObject();
    if (!output_is_class(format)) {
        json_set_number(json, "prediction", guess[0]);
        return json;
    }
    json_set(json, "prediction", label_to_json(&format->classes, output_class(format, guess, NAN)));
    json_set(json, "probabilities", cJSON_CreateDoubleArray(guess, (int)output_width(format)));
    return json;
}

status guess_read(ctx *cx, const output_format *format, const cJSON *report, arena *keep, double **out) {
    const cJSON *stored = json_get(report, "guess"), *shares = json_get(stored, "probabilities");
    const cJSON *item = shares ? shares->child : json_get(stored, "prediction");
    *out = TRY_RAW(cx, keep, double, output_width(format));
    for (size_t k = 0; k < output_width(format); k++, item = item ? item->next : NULL)
        (*out)[k] = cJSON_GetNumberValue(item);
    return OK;
}

/* A gain counts unless it is both slight and within what luck gives on this many rows. */
static bool is_clearly_lower(double loss, double baseline, double rows) {
    return loss < baseline * (1 - MIN(0.02, 2 / rows)) || !isfinite(baseline);
}

/* A quantile model does not aim at the mean, so it is held against the best constant for its own loss. */
static status compare_pinball(ctx *cx, const outcomes *o, const metric_set *achieved) {
    double loss = achieved->values[METRIC_PINBALL], constant;
    TRY(constant_pinball(cx, o, achieved->requested.setting, &constant));
    if (!is_clearly_lower(loss, constant, (double)o->count))
        ctx_warn(cx, "no_better_than_baseline",
                 "The predictions are no better than the baseline of always guessing the target's quantile: "
                 "pinball loss %.4g against %.4g. Try other features or a weaker penalty.",
                 loss, constant);
    return OK;
}

static void compare_errors(ctx *cx, double rows, const double *model, const double *guess) {
    if (is_clearly_lower(model[METRIC_MSE], guess[METRIC_MSE], rows))
        return;
    ctx_warn(cx, "no_better_than_baseline",
             "The predictions are no better than the baseline of always guessing the mean: RMSE %.4g against "
             "%.4g. Try other features or another estimator.",
             model[METRIC_RMSE], guess[METRIC_RMSE]);
}

/* Finding a rare class can cost accuracy, so a clear correlation with the truth also counts as a gain:
 * under independence, MCC times the root of the rows is close to a standard normal. */
static void compare_accuracy(ctx *cx, double rows, const double *model, const double *guess) {
    double right = guess[METRIC_ACCURACY], luck = sqrt(right * (1 - right) / rows);
    if (model[METRIC_ACCURACY] - right > MIN(0.1 * (1 - right), luck) || model[METRIC_MCC] * sqrt(rows) > 3)
        return;
    ctx_warn(cx, "no_better_than_baseline",
             "The predictions are no better than the baseline of always guessing the commonest class: "
             "accuracy %.4g against %.4g. %s",
             model[METRIC_ACCURACY], right,
             model[METRIC_ROC_AUC] > 0.7
                 ? "The scores do rank the rows, so try another threshold, or class weights."
                 : "Try other features or another estimator.");
}

status baseline_describe(ctx *cx, const outcomes *o, const metric_set *achieved, const double *guess,
                         cJSON *report) {
    metric_set baseline;
    output_format by_largest = *o->format; /* the guess is the commonest class, whatever the threshold */
    by_largest.has_threshold = false;
    outcomes guessed = *o;
    guessed.format = &by_largest;
    TRY(metrics_of_guess(cx, &guessed, guess, &baseline));
    json_set(report, "baseline", metrics_to_json(&baseline));
    json_set(report, "guess", guess_to_json(&by_largest, guess));
    if (achieved->requested.metric == METRIC_PINBALL && o->count > 0)
        return compare_pinball(cx, o, achieved);
    if (baseline.for_classes)
        compare_accuracy(cx, (double)o->count, achieved->values, baseline.values);
    else
        compare_errors(cx, (double)o->count, achieved->values, baseline.values);
    return OK;
}

cJSON *metrics_explain(ctx *cx, const outcomes *o, const metric_set *set, const char *rows_name) {
    cJSON *reasons = cJSON_CreateObject();
    for (metric m = 0; o->count > 0 && m < METRIC_COUNT; m++) {
        if (!metric_is_shown(set, m) || isfinite(set->values[m]))
            continue;
        undefined_reason reason = metric_reason(o, m);
        json_set_text(reasons, metric_specs[m].name, undefined_text(reason));
        if (rows_name && reason != NO_SCORES && reason != NO_PROBABILITIES)
            ctx_warn(cx, "undefined_metric", "On %s, %s is undefined. %s", rows_name, metric_specs[m].name,
                     undefined_text(reason));
    }
    return reasons;
}

status baseline_review(ctx *cx, const outcomes parts[static 2], const metric_set metrics[static 2],
                       cJSON *report) {
    SCRATCH(tmp, cx);
    double *guess;
    TRY(guess_fit(cx, &parts[0], tmp, &guess));
    size_t judged = parts[1].count > 0;
    TRY(baseline_describe(cx, &parts[judged], &metrics[judged], guess, report));
    cJSON *reasons = json_set(report, "undefined", cJSON_CreateObject());
    json_set(reasons, "train", metrics_explain(cx, &parts[0], &metrics[0], NULL));
    json_set(reasons, "test", metrics_explain(cx, &parts[1], &metrics[1], "the held-out rows"));
    return OK;
}
