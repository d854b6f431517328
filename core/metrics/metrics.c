#include "core/metrics/metrics.h"

#include <float.h>

#include "core/base/json.h"
#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/metrics/confusion.h"
#include "core/metrics/ranking.h"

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
};

static void regression_metrics(const outcomes *o, double *values) {
    value_summary actual = kernels()->summarize(o->actual, NULL, o->count);
    double count = (double)o->count, mean = actual.sum / count, squared = 0, absolute = 0, spread = 0;
    for (size_t i = 0; i < o->count; i++) {
        double error = o->outputs[i] - o->actual[i], deviation = o->actual[i] - mean;
        squared += error * error;
        absolute += fabs(error);
        spread += deviation * deviation;
    }
    values[METRIC_R2] = actual.min < actual.max ? 1 - squared / spread : NAN;
    values[METRIC_MSE] = squared / count;
    values[METRIC_RMSE] = sqrt(squared / count);
    values[METRIC_MAE] = absolute / count;
}

/* The mean of the values that are defined. */
typedef struct {
    double sum, count;
} average;

static void average_add(average *a, double value) {
    a->sum += isnan(value) ? 0 : value;
    a->count += !isnan(value);
}

static double average_of(average a) {
    return a.count > 0 ? a.sum / a.count : NAN;
}

/* As in scikit-learn, a macro average covers the classes that occur or are predicted, and a class
 * that is never found counts against it as zero. */
static void decision_metrics(const confusion *c, const output_format *format, double *values) {
    average balanced = {0}, precision = {0}, recall = {0}, f1 = {0};
    for (size_t k = 0; k < c->classes; k++) {
        class_scores scores = confusion_class(c, k);
        average_add(&balanced, scores.recall);
        if (output_is_binary(format) ? k != format->positive : isnan(scores.f1))
            continue;
        average_add(&precision, output_is_binary(format) ? scores.precision : fmax(scores.precision, 0));
        average_add(&recall, output_is_binary(format) ? scores.recall : fmax(scores.recall, 0));
        average_add(&f1, scores.f1);
    }
    values[METRIC_ACCURACY] = confusion_accuracy(c);
    values[METRIC_BALANCED_ACCURACY] = average_of(balanced);
    values[METRIC_PRECISION] = average_of(precision);
    values[METRIC_RECALL] = average_of(recall);
    values[METRIC_F1] = average_of(f1);
    values[METRIC_MCC] = confusion_mcc(c);
}

static double log_loss(const outcomes *o) {
    enum { BLOCK = 512 };
    size_t width = output_width(o->format);
    double total = 0, block[BLOCK];
    for (size_t first = 0; first < o->count; first += BLOCK) {
        size_t count = MIN(BLOCK, o->count - first);
        for (size_t i = 0; i < count; i++) {
            double chance = o->outputs[(first + i) * width + (size_t)o->actual[first + i]];
            block[i] = MIN(MAX(chance, DBL_EPSILON), 1 - DBL_EPSILON);
        }
        kernels()->log(block, count);
        total -= kernels()->summarize(block, NULL, count).sum;
    }
    return total / (double)o->count;
}

typedef struct {
    const outcomes *o;
    double *values, *aucs, *average_precisions;
} class_work;

/* Task 0 does what needs no ranking; each later one ranks one class. */
static status class_task(ctx *cx, void *argument, size_t index) {
    const class_work *work = argument;
    const output_format *format = work->o->format;
    SCRATCH(tmp, cx);
    if (index == 0) {
        confusion c;
        TRY(confusion_count(cx, work->o, NAN, tmp, &c));
        decision_metrics(&c, format, work->values);
        work->values[METRIC_LOG_LOSS] = format->probabilities ? log_loss(work->o) : NAN;
        return OK;
    }
    ranking r;
    TRY(ranking_build(cx, work->o, output_is_binary(format) ? format->positive : index - 1, tmp, &r));
    work->aucs[index - 1] = ranking_auc(&r);
    work->average_precisions[index - 1] = ranking_average_precision(&r);
    return OK;
}

static status classification_metrics(ctx *cx, const outcomes *o, double *values) {
    SCRATCH(tmp, cx);
    size_t rankings = output_is_binary(o->format) ? 1 : output_width(o->format);
    class_work work = {.o = o, .values = values};
    work.aucs = TRY_RAW(cx, tmp, double, rankings);
    work.average_precisions = TRY_RAW(cx, tmp, double, rankings);
    TRY(parallel_for(cx, rankings + 1, class_task, &work));
    average auc = {0}, average_precision = {0};
    for (size_t k = 0; k < rankings; k++) {
        average_add(&auc, work.aucs[k]);
        average_add(&average_precision, work.average_precisions[k]);
    }
    values[METRIC_ROC_AUC] = average_of(auc);
    values[METRIC_AVERAGE_PRECISION] = average_of(average_precision);
    return OK;
}

status metrics_compute(ctx *cx, const outcomes *o, metric_set *out) {
    out->for_classes = output_is_class(o->format);
    for (size_t m = 0; m < METRIC_COUNT; m++)
        out->values[m] = NAN;
    if (o->count > 0 && out->for_classes)
        return classification_metrics(cx, o, out->values);
    if (o->count > 0)
        regression_metrics(o, out->values);
    return OK;
}

cJSON *metrics_to_json(const metric_set *set) {
    cJSON *json = cJSON_CreateObject();
    for (size_t m = 0; m < METRIC_COUNT; m++)
        if (metric_specs[m].for_classes == set->for_classes)
            json_set_number(json, metric_specs[m].name, set->values[m]);
    return json;
}
