#include "core/metrics/metrics.h"

#include <float.h>

#include "core/base/json/json.h"
#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/metrics/confusion.h"
#include "core/metrics/errors.h"
#include "core/metrics/weighted_areas.h"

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
        sum.jaccard += fmax(scores.jaccard, 0);
        weighted.jaccard += c->actual[k] * fmax(scores.jaccard, 0);
        weighted.precision += c->actual[k] * fmax(scores.precision, 0);
        weighted.f1 += c->actual[k] * fmax(scores.f1, 0);
        occurring += c->actual[k] > 0;
        involved += c->actual[k] + c->predicted[k] > 0;
    }
    class_scores macro = {sum.precision / involved, sum.recall / involved, sum.f1 / involved,
                          .jaccard = sum.jaccard / involved};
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
    values[METRIC_PRECISION_WEIGHTED] = weighted.precision / c->total;
    values[METRIC_F1_WEIGHTED] = weighted.f1 / c->total;
    values[METRIC_JACCARD] = headline.jaccard;
    values[METRIC_JACCARD_MACRO] = macro.jaccard;
    values[METRIC_JACCARD_MICRO] = values[METRIC_ACCURACY] / (2 - values[METRIC_ACCURACY]);
    values[METRIC_JACCARD_WEIGHTED] = weighted.jaccard / c->total;
    if (output_is_binary(format) && headline.specificity < 1)
        values[METRIC_POSITIVE_LIKELIHOOD_RATIO] = headline.recall / (1 - headline.specificity);
    if (output_is_binary(format) && headline.specificity > 0)
        values[METRIC_NEGATIVE_LIKELIHOOD_RATIO] = (1 - headline.recall) / headline.specificity;
}

static double clip_probability(double chance) {
    return MIN(MAX(chance, DBL_EPSILON), 1 - DBL_EPSILON);
}

static bool has_probabilities(const outcomes *o) {
    return o->outputs && o->format->probabilities && !o->all_labels;
}

static double log_loss(const outcomes *o) {
    enum { BLOCK = 512 };
    if (!has_probabilities(o))
        return NAN;
    size_t width = output_width(o->format);
    double total = 0, block[BLOCK];
    for (size_t first = 0; first < o->count; first += BLOCK) {
        size_t count = MIN(BLOCK, o->count - first);
        for (size_t i = 0; i < count; i++)
            block[i] = clip_probability(o->outputs[(first + i) * width + (uint32_t)o->actual[first + i]]);
        kernels()->log(block, count);
        total -= o->weights ? kernels()->dot(block, o->weights + first, count)
                            : kernels()->summarize(block, NULL, count).sum;
    }
    return total / outcomes_total_weight(o);
}

/* With two classes it is the squared error of one's probability, and with more the sum over all. */
static double brier_score(const outcomes *o) {
    if (!has_probabilities(o))
        return NAN;
    size_t width = output_width(o->format);
    double total = 0;
    for (size_t i = 0; i < o->count; i++)
        for (size_t k = 0; k < width; k++)
            total += outcome_weight(o, i) * pow(o->outputs[i * width + k] - (o->actual[i] == (double)k), 2);
    return total / outcomes_total_weight(o) / (width == 2 ? 2 : 1);
}

/* The share of the log loss or Brier score of always giving the classes' shares that the model does away
 * with. */
static double explained_loss(const outcomes *o, const confusion *sizes, metric m) {
    double blind = 0;
    for (size_t k = 0; k < sizes->classes; k++) {
        double share = sizes->actual[k] / sizes->total;
        blind += m == METRIC_D2_BRIER ? share * (1 - share) / (sizes->classes == 2 ? 2 : 1)
                 : share > 0          ? -share * log(share)
                                      : 0;
    }
    return blind > 0 ? 1 - (m == METRIC_D2_BRIER ? brier_score(o) : log_loss(o)) / blind : NAN;
}

/* How often the true class is among the two highest outputs. As in scikit-learn, the later of equals is
 * higher. */
static double top_two_accuracy(const outcomes *o) {
    size_t width = output_width(o->format);
    double hits = 0;
    for (size_t i = 0; i < o->count; i++) {
        const double *row = o->outputs + i * width;
        size_t label = (size_t)o->actual[i], higher = 0;
        for (size_t k = 0; label < width && k < width; k++)
            higher += row[k] > row[label] || (row[k] == row[label] && k > label);
        hits += label < width && higher < 2 ? outcome_weight(o, i) : 0;
    }
    return hits / outcomes_total_weight(o);
}

static status find_areas(ctx *cx, const outcomes *o, arena *keep, areas *out) {
    return o->weights ? weighted_areas_compute(cx, o, keep, out) : areas_compute(cx, o, keep, out);
}

static status roc_area_by_rows(ctx *cx, const outcomes *o, const confusion *sizes, double *out) {
    SCRATCH(tmp, cx);
    areas a;
    TRY(find_areas(cx, o, tmp, &a));
    double sum = 0, rows = 0;
    for (size_t i = 0; i < a.count; i++) {
        double size = sizes->actual[judged_class(o->format, i)];
        sum += size > 0 ? size * a.roc[i] : 0;
        rows += size;
    }
    *out = rows > 0 ? sum / rows : NAN;
    return OK;
}

/* One of those that are only on request, and need scores or probabilities. */
static status requested_from_outputs(ctx *cx, const outcomes *o, metric m, double *values) {
    SCRATCH(tmp, cx);
    confusion sizes;
    TRY(confusion_of_guess(cx, o, 0, tmp, &sizes));
    if (m == METRIC_ROC_AUC_OVR_WEIGHTED)
        return roc_area_by_rows(cx, o, &sizes, &values[m]);
    if (m == METRIC_ROC_AUC_OVO || m == METRIC_ROC_AUC_OVO_WEIGHTED)
        return pairwise_roc_areas(cx, o, &values[METRIC_ROC_AUC_OVO], &values[METRIC_ROC_AUC_OVO_WEIGHTED]);
    values[m] = m == METRIC_TOP_K_ACCURACY ? top_two_accuracy(o)
                : m == METRIC_BRIER        ? brier_score(o)
                                           : explained_loss(o, &sizes, m);
    return OK;
}

typedef struct {
    const outcomes *o;
    double *values;
} class_work;

static void average_areas(const areas *a, double *values) {
    values[METRIC_ROC_AUC] = mean_of_defined(a->roc, a->count);
    values[METRIC_AVERAGE_PRECISION] = mean_of_defined(a->precision, a->count);
}

/* A classifier's usual metrics take one pass for each input. The slowest goes first. */
static const metric_input passes[] = {FROM_SCORES, FROM_DECISIONS, FROM_PROBABILITIES};

static status compute_from(ctx *cx, const class_work *work, metric_input input) {
    SCRATCH(tmp, cx);
    if (input == FROM_DECISIONS) {
        confusion c;
        TRY(confusion_count(cx, work->o, NAN, tmp, &c));
        decision_metrics(&c, work->o->format, work->values);
    } else if (input == FROM_PROBABILITIES) {
        work->values[METRIC_LOG_LOSS] = log_loss(work->o);
    } else if (work->o->outputs) {
        areas a;
        TRY(find_areas(cx, work->o, tmp, &a));
        average_areas(&a, work->values);
    }
    return OK;
}

static status run_pass(ctx *cx, void *work, size_t pass) {
    return compute_from(cx, work, passes[pass]);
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
        return parallel_for(cx, COUNT_OF(passes), run_pass, &(class_work){o, out->values});
    if (o->count > 0)
        usual_errors(o, o->outputs, 1, out->values);
    return OK;
}

status scorer_compute(ctx *cx, const outcomes *o, scorer s, double *out) {
    metric_set set = all_undefined(o);
    metric_input input = metric_specs[s.metric].input;
    bool usual = !metric_is_on_request(s.metric);
    *out = NAN;
    if (o->count == 0 || metric_is_for_classes(s.metric) != set.for_classes)
        return OK;
    if (input == FROM_VALUES && !usual)
        return requested_error(cx, o, s, out);
    if (input == FROM_VALUES)
        usual_errors(o, o->outputs, 1, set.values);
    else if (usual || input == FROM_DECISIONS)
        TRY(compute_from(cx, &(class_work){o, set.values}, input));
    else if (o->outputs)
        TRY(requested_from_outputs(cx, o, s.metric, set.values));
    *out = set.values[s.metric];
    return OK;
}

status metrics_add(ctx *cx, const outcomes *o, scorer s, metric_set *set) {
    set->requested = s;
    return metric_is_on_request(s.metric) ? scorer_compute(cx, o, s, &set->values[s.metric]) : OK;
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
        double members = c.actual[judged_class(o->format, i)];
        a.roc[i] = members > 0 && members < c.total ? 0.5 : NAN;
        a.precision[i] = members > 0 ? members / c.total : NAN;
    }
    average_areas(&a, values);
    double loss = 0;
    for (size_t k = 0; k < output_width(o->format); k++)
        loss -= c.actual[k] * log(clip_probability(guess[k]));
    values[METRIC_LOG_LOSS] = o->all_labels ? NAN : loss / c.total;
    return OK;
}

status metrics_of_guess(ctx *cx, const outcomes *o, const double *guess, metric_set *out) {
    *out = all_undefined(o);
    if (o->count > 0 && out->for_classes)
        return class_guess_metrics(cx, o, guess, out->values);
    if (o->count > 0)
        usual_errors(o, guess, 0, out->values);
    return OK;
}

undefined_reason metric_reason(const outcomes *o, metric m) {
    value_summary actual = kernels()->summarize(o->actual, NULL, o->count);
    bool constant = actual.min == actual.max;
    metric_input input = metric_specs[m].input;
    if (m == METRIC_MSLE || m == METRIC_RMSLE || m == METRIC_POISSON_DEVIANCE || m == METRIC_GAMMA_DEVIANCE ||
        m == METRIC_TWEEDIE_DEVIANCE)
        return OUT_OF_DOMAIN;
    if (input == FROM_VALUES)
        return constant && !metric_specs[m].lower_is_better ? CONSTANT_TARGET : OVERFLOWED;
    if (input == FROM_PROBABILITIES)
        return o->all_labels ? UNKNOWN_LABEL : has_probabilities(o) ? ONE_ACTUAL_CLASS : NO_PROBABILITIES;
    if (input == FROM_SCORES && !o->outputs)
        return NO_SCORES;
    if (metric_specs[m].two_classes)
        return NO_RATIO;
    if (m == METRIC_MCC)
        return constant ? ONE_ACTUAL_CLASS : ONE_PREDICTED_CLASS;
    if (input == FROM_SCORES && m != METRIC_AVERAGE_PRECISION && constant)
        return ONE_ACTUAL_CLASS;
    return m == METRIC_PRECISION ? NEVER_PREDICTED : NEVER_OCCURS;
}

cJSON *metrics_to_json(const metric_set *set) {
    cJSON *json = cJSON_CreateObject();
    for (metric m = 0; m < METRIC_COUNT; m++)
        if (metric_is_shown(set, m))
            json_set_number(json, metric_specs[m].name, set->values[m]);
    return json;
}

status outcomes_weigh(ctx *cx, outcomes *o, row_set rows, const double *weights, size_t table_rows,
                      arena *keep) {
    if (!weights)
        return OK;
    double *picked;
    TRY(rows_ascending(cx, rows, table_rows, keep, &rows));
    TRY(rows_pick(cx, rows, weights, keep, &picked));
    o->weights = picked;
    return OK;
}

status metrics_describe_weighted(ctx *cx, const outcomes *o, scorer purpose, cJSON *into, const char *key) {
    json_set(into, key, cJSON_CreateNull());
    if (o->count == 0 || !o->weights)
        return OK;
    metric_set set;
    TRY(metrics_compute(cx, o, &set));
    TRY(metrics_add(cx, o, purpose, &set));
    json_set(into, key, metrics_to_json(&set));
    return OK;
}

metric_summary metric_summarise(const metric_set *first, size_t folds, size_t stride, metric m) {
    double sum = 0, squares = 0;
    size_t count = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        double value = ((const metric_set *)((const char *)first + fold * stride))->values[m];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    double mean = count ? sum / (double)count : NAN;
    for (size_t fold = 0; fold < folds; fold++) {
        double deviation = ((const metric_set *)((const char *)first + fold * stride))->values[m] - mean;
        squares += isnan(deviation) ? 0 : deviation * deviation;
    }
    return (metric_summary){mean, count ? sqrt(squares / (double)count) : NAN, count};
}
