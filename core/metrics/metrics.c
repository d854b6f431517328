#include "core/metrics/metrics.h"

#include <float.h>

#include "core/base/json/json.h"
#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/metrics/areas.h"
#include "core/metrics/confusion.h"

const metric_spec metric_specs[METRIC_COUNT] = {
    [METRIC_R2] = {"r2"},
    [METRIC_MSE] = {"mse", .lower_is_better = true},
    [METRIC_RMSE] = {"rmse", .lower_is_better = true},
    [METRIC_MAE] = {"mae", .lower_is_better = true},
    [METRIC_ACCURACY] = {"accuracy", .for_classes = true},
    [METRIC_BALANCED_ACCURACY] = {"balanced_accuracy", .for_classes = true},
    [METRIC_PRECISION] = {"precision", .for_classes = true},
    [METRIC_RECALL] = {"recall", .for_classes = true},
    [METRIC_F1] = {"f1", .for_classes = true},
    [METRIC_MCC] = {"mcc", .for_classes = true},
    [METRIC_ROC_AUC] = {"roc_auc", .for_classes = true},
    [METRIC_AVERAGE_PRECISION] = {"average_precision", .for_classes = true},
    [METRIC_LOG_LOSS] = {"log_loss", .for_classes = true, .lower_is_better = true},
    [METRIC_PRECISION_MACRO] = {"precision_macro", .for_classes = true, .on_request = true},
    [METRIC_RECALL_MACRO] = {"recall_macro", .for_classes = true, .on_request = true},
    [METRIC_F1_MACRO] = {"f1_macro", .for_classes = true, .on_request = true},
    [METRIC_PRECISION_WEIGHTED] = {"precision_weighted", .for_classes = true, .on_request = true},
    [METRIC_F1_WEIGHTED] = {"f1_weighted", .for_classes = true, .on_request = true},
};

/* scikit-learn's scorers that are one of those under another name. */
static const struct {
    const char *name;
    metric metric;
} scorers[] = {
    {"neg_mean_squared_error", METRIC_MSE},  {"neg_root_mean_squared_error", METRIC_RMSE},
    {"neg_mean_absolute_error", METRIC_MAE}, {"precision_micro", METRIC_ACCURACY},
    {"recall_micro", METRIC_ACCURACY},       {"f1_micro", METRIC_ACCURACY},
    {"recall_weighted", METRIC_ACCURACY},    {"matthews_corrcoef", METRIC_MCC},
    {"roc_auc_ovr", METRIC_ROC_AUC},         {"neg_log_loss", METRIC_LOG_LOSS},
};

static const char *own_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(scorers); i++)
        if (text_same_name(scorers[i].name, name))
            return metric_specs[scorers[i].metric].name;
    return name;
}

status metric_find(ctx *cx, const char *name, bool for_classes, metric *out) {
    BUFFER(choices, cx);
    suggestion nearest = {.typed = name};
    for (metric m = 0; m < METRIC_COUNT; m++) {
        if (metric_specs[m].for_classes != for_classes)
            continue;
        *out = m;
        if (text_same_name(metric_specs[m].name, own_name(name)))
            return OK;
        suggestion_offer(&nearest, metric_specs[m].name);
        buffer_format(&choices, "%s%s", choices.size ? ", " : "", metric_specs[m].name);
    }
    return fail_at(cx, "scoring", "\"%.80s\" is not a metric for a %s.%s The choices are: %s.", name,
                   for_classes ? "classifier" : "regressor", suggestion_hint(&nearest),
                   buffer_string(&choices));
}

/* Row i's prediction is outputs[i * step]. */
static void regression_metrics(const outcomes *o, const double *outputs, size_t step, double *values) {
    value_summary actual = kernels()->summarize(o->actual, NULL, o->count);
    double count = (double)o->count, mean = actual.sum / count, squared = 0, absolute = 0, spread = 0;
    for (size_t i = 0; i < o->count; i++) {
        double error = outputs[i * step] - o->actual[i], deviation = o->actual[i] - mean;
        squared += error * error;
        absolute += fabs(error);
        spread += deviation * deviation;
    }
    values[METRIC_R2] = actual.min < actual.max && isfinite(spread) ? 1 - squared / spread : NAN;
    values[METRIC_MSE] = squared / count;
    values[METRIC_RMSE] = sqrt(squared / count);
    values[METRIC_MAE] = absolute / count;
}

/* As in scikit-learn, a macro average covers the classes that occur or are predicted, and a class
 * that is never found counts against it as zero. */
static void decision_metrics(const confusion *c, const output_format *format, double *values) {
    class_scores sum = {0}, weighted = {0};
    double occurring = 0, involved = 0;
    for (size_t k = 0; k < c->classes; k++) {
        class_scores scores = confusion_class(c, k);
        sum.precision += fmax(scores.precision, 0);
        sum.recall += fmax(scores.recall, 0);
        sum.f1 += fmax(scores.f1, 0);
        weighted.precision += (double)c->actual[k] * fmax(scores.precision, 0);
        weighted.f1 += (double)c->actual[k] * fmax(scores.f1, 0);
        occurring += c->actual[k] > 0;
        involved += c->actual[k] + c->predicted[k] > 0;
    }
    class_scores macro = {sum.precision / involved, sum.recall / involved, sum.f1 / involved};
    class_scores headline = output_is_binary(format) ? confusion_class(c, format->positive) : macro;
    values[METRIC_ACCURACY] = confusion_accuracy(c);
    values[METRIC_BALANCED_ACCURACY] = sum.recall / occurring;
    values[METRIC_PRECISION] = headline.precision;
    values[METRIC_RECALL] = headline.recall;
    values[METRIC_F1] = headline.f1;
    values[METRIC_MCC] = confusion_mcc(c);
    values[METRIC_PRECISION_MACRO] = macro.precision;
    values[METRIC_RECALL_MACRO] = macro.recall;
    values[METRIC_F1_MACRO] = macro.f1;
    values[METRIC_PRECISION_WEIGHTED] = weighted.precision / (double)c->total;
    values[METRIC_F1_WEIGHTED] = weighted.f1 / (double)c->total;
}

static double clip_probability(double chance) {
    return MIN(MAX(chance, DBL_EPSILON), 1 - DBL_EPSILON);
}

static double log_loss(const outcomes *o) {
    enum { BLOCK = 512 };
    if (!o->outputs || !o->format->probabilities || o->all_labels)
        return NAN;
    size_t width = output_width(o->format);
    double total = 0, block[BLOCK];
    for (size_t first = 0; first < o->count; first += BLOCK) {
        size_t count = MIN(BLOCK, o->count - first);
        for (size_t i = 0; i < count; i++)
            block[i] = clip_probability(o->outputs[(first + i) * width + (uint32_t)o->actual[first + i]]);
        kernels()->log(block, count);
        total -= kernels()->summarize(block, NULL, count).sum;
    }
    return total / (double)o->count;
}

/* Metrics that come out of the same pass. */
typedef enum { FAMILY_AREAS, FAMILY_DECISIONS, FAMILY_LOSS, FAMILY_COUNT } family;

static family family_of(metric m) {
    if (m == METRIC_ROC_AUC || m == METRIC_AVERAGE_PRECISION)
        return FAMILY_AREAS;
    return m == METRIC_LOG_LOSS ? FAMILY_LOSS : FAMILY_DECISIONS;
}

typedef struct {
    const outcomes *o;
    double *values;
} class_work;

static void average_areas(const areas *a, double *values) {
    values[METRIC_ROC_AUC] = mean_of_defined(a->roc, a->count);
    values[METRIC_AVERAGE_PRECISION] = mean_of_defined(a->precision, a->count);
}

static status compute_family(ctx *cx, void *argument, size_t which) {
    const class_work *work = argument;
    SCRATCH(tmp, cx);
    if (which == FAMILY_DECISIONS) {
        confusion c;
        TRY(confusion_count(cx, work->o, NAN, tmp, &c));
        decision_metrics(&c, work->o->format, work->values);
    } else if (which == FAMILY_LOSS) {
        work->values[METRIC_LOG_LOSS] = log_loss(work->o);
    } else if (work->o->outputs) {
        areas a;
        TRY(areas_compute(cx, work->o, tmp, &a));
        average_areas(&a, work->values);
    }
    return OK;
}

static metric_set all_undefined(const outcomes *o) {
    metric_set set = {.for_classes = output_is_class(o->format)};
    for (size_t m = 0; m < METRIC_COUNT; m++)
        set.values[m] = NAN;
    return set;
}

status metrics_compute(ctx *cx, const outcomes *o, metric_set *out) {
    *out = all_undefined(o);
    if (o->count > 0 && out->for_classes)
        return parallel_for(cx, FAMILY_COUNT, compute_family, &(class_work){o, out->values});
    if (o->count > 0)
        regression_metrics(o, o->outputs, 1, out->values);
    return OK;
}

status metric_compute(ctx *cx, const outcomes *o, metric m, double *out) {
    metric_set set = all_undefined(o);
    TRY(o->count > 0 && set.for_classes ? compute_family(cx, &(class_work){o, set.values}, family_of(m))
                                        : metrics_compute(cx, o, &set));
    *out = set.values[m];
    return OK;
}

/* Every row ties, so all follows from how often each class occurs. */
static status class_guess_metrics(ctx *cx, const outcomes *o, const double *guess, double *values) {
    SCRATCH(tmp, cx);
    confusion c;
    TRY(confusion_of_guess(cx, o, output_class(o->format, guess, NAN), tmp, &c));
    decision_metrics(&c, o->format, values);
    size_t judged = judged_count(o->format);
    areas a = {judged, TRY_RAW(cx, tmp, double, judged), TRY_RAW(cx, tmp, double, judged)};
    for (size_t i = 0; i < judged; i++) {
        size_t members = c.actual[judged_class(o->format, i)];
        a.roc[i] = members > 0 && members < c.total ? 0.5 : NAN;
        a.precision[i] = members > 0 ? (double)members / (double)c.total : NAN;
    }
    average_areas(&a, values);
    double loss = 0;
    for (size_t k = 0; k < output_width(o->format); k++)
        loss -= (double)c.actual[k] * log(clip_probability(guess[k]));
    values[METRIC_LOG_LOSS] = o->all_labels ? NAN : loss / (double)c.total;
    return OK;
}

status metrics_of_guess(ctx *cx, const outcomes *o, const double *guess, metric_set *out) {
    *out = all_undefined(o);
    if (o->count > 0 && out->for_classes)
        return class_guess_metrics(cx, o, guess, out->values);
    if (o->count > 0)
        regression_metrics(o, guess, 0, out->values);
    return OK;
}

undefined_reason metric_reason(const outcomes *o, metric m) {
    value_summary actual = kernels()->summarize(o->actual, NULL, o->count);
    bool constant = actual.min == actual.max;
    if (!metric_specs[m].for_classes)
        return m == METRIC_R2 && constant ? CONSTANT_TARGET : OVERFLOWED;
    if (m == METRIC_LOG_LOSS)
        return o->all_labels ? UNKNOWN_LABEL : NO_PROBABILITIES;
    if (family_of(m) == FAMILY_AREAS && !o->outputs)
        return NO_SCORES;
    if (m == METRIC_MCC)
        return constant ? ONE_ACTUAL_CLASS : ONE_PREDICTED_CLASS;
    if (m == METRIC_ROC_AUC && constant)
        return ONE_ACTUAL_CLASS;
    return m == METRIC_PRECISION ? NEVER_PREDICTED : NEVER_OCCURS;
}

cJSON *metrics_to_json(const metric_set *set) {
    cJSON *json = cJSON_CreateObject();
    for (size_t m = 0; m < METRIC_COUNT; m++)
        if (metric_specs[m].for_classes == set->for_classes && !metric_specs[m].on_request)
            json_set_number(json, metric_specs[m].name, set->values[m]);
    return json;
}
