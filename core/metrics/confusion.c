#include "core/metrics/confusion.h"

#include "core/base/json.h"

status confusion_count(ctx *cx, const outcomes *o, double threshold, arena *keep, confusion *out) {
    size_t classes = output_width(o->format);
    *out = (confusion){.classes = classes, .total = o->count};
    out->counts = TRY_NEW(cx, keep, size_t, classes * classes);
    out->actual = TRY_NEW(cx, keep, size_t, classes);
    out->predicted = TRY_NEW(cx, keep, size_t, classes);
    for (size_t i = 0; i < o->count; i++)
        out->counts[(size_t)o->actual[i] * classes +
                    output_class(o->format, o->outputs + i * classes, threshold)]++;
    for (size_t i = 0; i < classes; i++) {
        for (size_t j = 0; j < classes; j++) {
            out->actual[i] += out->counts[i * classes + j];
            out->predicted[j] += out->counts[i * classes + j];
        }
    }
    return OK;
}

static double share(size_t part, size_t whole) {
    return whole ? (double)part / (double)whole : NAN;
}

class_scores confusion_class(const confusion *c, size_t label) {
    size_t right = c->counts[label * c->classes + label], others = c->total - c->actual[label];
    return (class_scores){
        .precision = share(right, c->predicted[label]),
        .recall = share(right, c->actual[label]),
        .f1 = share(2 * right, c->actual[label] + c->predicted[label]),
        .specificity = share(others - (c->predicted[label] - right), others),
    };
}

static size_t count_right(const confusion *c) {
    size_t right = 0;
    for (size_t k = 0; k < c->classes; k++)
        right += c->counts[k * c->classes + k];
    return right;
}

double confusion_accuracy(const confusion *c) {
    return share(count_right(c), c->total);
}

/* Matthews' correlation, for any number of classes (Gorodkin, 2004). */
double confusion_mcc(const confusion *c) {
    double total = (double)c->total, covariance = (double)count_right(c) * total;
    double actual_spread = total * total, predicted_spread = total * total;
    for (size_t k = 0; k < c->classes; k++) {
        double actual = (double)c->actual[k], predicted = (double)c->predicted[k];
        covariance -= actual * predicted;
        actual_spread -= actual * actual;
        predicted_spread -= predicted * predicted;
    }
    return actual_spread > 0 && predicted_spread > 0 ? covariance / sqrt(actual_spread * predicted_spread)
                                                     : NAN;
}

status confusion_describe(ctx *cx, const confusion *c, const labels *classes, cJSON *into) {
    SCRATCH(tmp, cx);
    double *matrix = TRY_RAW(cx, tmp, double, c->classes * c->classes);
    for (size_t i = 0; i < c->classes * c->classes; i++)
        matrix[i] = (double)c->counts[i];
    json_set(into, "labels", labels_to_json(classes));
    TRY(json_set_matrix(cx, into, "matrix", matrix, c->classes, c->classes));
    json_set_number(into, "accuracy", confusion_accuracy(c));
    cJSON *per_class = json_set(into, "per_class", cJSON_CreateArray());
    for (size_t k = 0; k < c->classes; k++) {
        class_scores scores = confusion_class(c, k);
        cJSON *item = json_append(per_class, cJSON_CreateObject());
        json_set(item, "label", label_to_json(classes, k));
        json_set_number(item, "precision", scores.precision);
        json_set_number(item, "recall", scores.recall);
        json_set_number(item, "f1", scores.f1);
        json_set_number(item, "specificity", scores.specificity);
        json_set_count(item, "support", c->actual[k]);
    }
    return OK;
}
