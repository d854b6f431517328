#include "core/metrics/confusion.h"

#include "core/metrics/undefined.h"

static status start(ctx *cx, const outcomes *o, arena *keep, confusion *out) {
    size_t classes = labels_count(outcomes_labels(o));
    double *counts = TRY_NEW(cx, keep, double, 3 * classes);
    *out = (confusion){classes, 0, counts, counts + classes, counts + 2 * classes};
    return OK;
}

static void add_up_total(confusion *c) {
    for (size_t k = 0; k < c->classes; k++)
        c->total += c->actual[k];
}

/* Also fills `matrix`, unless it is NULL. */
static void tally(const outcomes *o, double threshold, confusion *c, double *matrix) {
    const output_format format = *o->format; /* a copy, which the counts cannot alias */
    const double *given = isnan(threshold) ? o->predicted : NULL;
    size_t width = output_width(&format), count = o->count;
    for (size_t i = 0; i < count; i++) {
        size_t actual = (uint32_t)o->actual[i];
        size_t predicted =
            given ? (uint32_t)given[i] : output_class(&format, o->outputs + i * width, threshold);
        double weight = outcome_weight(o, i);
        c->actual[actual] += weight;
        c->predicted[predicted] += weight;
        c->right[actual] += weight * (actual == predicted);
        if (matrix)
            matrix[actual * c->classes + predicted] += weight;
    }
    add_up_total(c);
}

status confusion_count(ctx *cx, const outcomes *o, double threshold, arena *keep, confusion *out) {
    TRY(start(cx, o, keep, out));
    tally(o, threshold, out, NULL);
    return OK;
}

status confusion_of_guess(ctx *cx, const outcomes *o, size_t label, arena *keep, confusion *out) {
    TRY(start(cx, o, keep, out));
    for (size_t i = 0; i < o->count; i++)
        out->actual[(uint32_t)o->actual[i]] += outcome_weight(o, i);
    add_up_total(out);
    out->predicted[label] = out->total;
    out->right[label] = out->actual[label];
    return OK;
}

static double share(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

class_scores confusion_class(const confusion *c, size_t label) {
    double right = c->right[label], others = c->total - c->actual[label];
    return (class_scores){
        .precision = share(right, c->predicted[label]),
        .recall = share(right, c->actual[label]),
        .f1 = share(2 * right, c->actual[label] + c->predicted[label]),
        .specificity = share(others - (c->predicted[label] - right), others),
        .jaccard = share(right, c->actual[label] + c->predicted[label] - right),
    };
}

static double count_right(const confusion *c) {
    double right = 0;
    for (size_t k = 0; k < c->classes; k++)
        right += c->right[k];
    return right;
}

double confusion_accuracy(const confusion *c) {
    return share(count_right(c), c->total);
}

/* Matthews' correlation, for any number of classes (Gorodkin, 2004). */
double confusion_mcc(const confusion *c) {
    double total = c->total, covariance = count_right(c) * total;
    double actual_spread = total * total, predicted_spread = total * total;
    for (size_t k = 0; k < c->classes; k++) {
        double actual = c->actual[k], predicted = c->predicted[k];
        covariance -= actual * predicted;
        actual_spread -= actual * actual;
        predicted_spread -= predicted * predicted;
    }
    return actual_spread > 0 && predicted_spread > 0 ? covariance / sqrt(actual_spread * predicted_spread)
                                                     : NAN;
}

static void describe_class(const confusion *c, const labels *names, size_t label, cJSON *into) {
    class_scores scores = confusion_class(c, label);
    json_set(into, "label", label_to_json(names, label));
    json_set_number(into, "precision", scores.precision);
    json_set_number(into, "recall", scores.recall);
    json_set_number(into, "f1", scores.f1);
    json_set_number(into, "specificity", scores.specificity);
    json_set_number(into, "support", c->actual[label]);
    explain_if_null(into, "precision", NEVER_PREDICTED);
    explain_if_null(into, "recall", NEVER_OCCURS);
    explain_if_null(into, "f1", NEVER_OCCURS);
    explain_if_null(into, "specificity", ONE_ACTUAL_CLASS);
}

status confusion_describe(ctx *cx, const outcomes *o, double threshold, cJSON *into) {
    SCRATCH(tmp, cx);
    confusion c;
    TRY(start(cx, o, tmp, &c));
    double *matrix = TRY_NEW(cx, tmp, double, c.classes * c.classes);
    tally(o, threshold, &c, matrix);
    json_set(into, "labels", labels_to_json(outcomes_labels(o)));
    TRY(json_set_matrix(cx, into, "matrix", matrix, c.classes, c.classes));
    json_set_number(into, "accuracy", confusion_accuracy(&c));
    cJSON *per_class = json_set(into, "per_class", cJSON_CreateArray());
    for (size_t k = 0; k < c.classes; k++)
        describe_class(&c, outcomes_labels(o), k, json_append(per_class, cJSON_CreateObject()));
    return OK;
}
