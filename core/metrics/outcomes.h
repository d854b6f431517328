/* Predictions beside the truth: what every metric and curve is computed from. */
#pragma once

#include "core/data/labels.h"

/* What a model's outputs mean. A regressor has no classes and one output a row. A classifier has
 * one output a class, and predicts the largest; with two classes, scores are (-s, s). */
typedef struct {
    labels classes;
    size_t positive;    /* with two classes: the one that precision, recall and thresholds are about */
    bool probabilities; /* otherwise scores, on any scale */
    /* With two classes, a model may carry the output from which it calls a row positive. */
    bool has_threshold;
    double threshold;
} output_format;

static inline bool output_is_class(const output_format *f) {
    return labels_count(&f->classes) > 0;
}

static inline bool output_is_binary(const output_format *f) {
    return labels_count(&f->classes) == 2;
}

static inline size_t output_width(const output_format *f) {
    return MAX(1, labels_count(&f->classes));
}

/* The threshold in effect: `asked` unless that is NaN, else the model's own, else NaN. */
static inline double output_threshold(const output_format *f, double asked) {
    return isnan(asked) && f->has_threshold ? f->threshold : asked;
}

/* The class for one row of outputs, by output_threshold or, without one, by the largest output. */
static inline size_t output_class(const output_format *f, const double *row, double asked) {
    double threshold = output_threshold(f, asked);
    if (!isnan(threshold))
        return row[f->positive] >= threshold ? f->positive : 1 - f->positive;
    size_t best = 0;
    double highest = row[0];
    for (size_t k = 1; k < labels_count(&f->classes); k++) {
        best += (k - best) * (row[k] > highest);
        highest = MAX(highest, row[k]);
    }
    return best;
}

typedef struct {
    const output_format *format;
    size_t count;
    const double *actual;  /* values, or class numbers */
    const double *outputs; /* count x output_width, row by row */
    /* Optional: class numbers that stand in for the largest output. With them, `outputs` may be NULL. */
    const double *predicted;
    /* Optional: the classes, followed by the labels in `actual` that the model never saw. */
    const labels *all_labels;
    /* Optional: each row's weight, above zero. Metrics use them; curves count every row once. */
    const double *weights;
} outcomes;

static inline double outcome_weight(const outcomes *o, size_t i) {
    return o->weights ? o->weights[i] : 1;
}

static inline double outcomes_total_weight(const outcomes *o) {
    double total = o->weights ? 0 : (double)o->count;
    for (size_t i = 0; o->weights && i < o->count; i++)
        total += o->weights[i];
    return total;
}

static inline const labels *outcomes_labels(const outcomes *o) {
    return o->all_labels ? o->all_labels : &o->format->classes;
}

/* Curves and areas judge one class against the rest: the positive one of two, or else each in turn. */
static inline size_t judged_count(const output_format *f) {
    return output_is_binary(f) ? 1 : labels_count(&f->classes);
}

static inline size_t judged_class(const output_format *f, size_t index) {
    return output_is_binary(f) ? f->positive : index;
}

/* The mean of the values that are not NaN; NaN if there are none. */
static inline double mean_of_defined(const double *values, size_t count) {
    double sum = 0, defined = 0;
    for (size_t i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        defined += !isnan(values[i]);
    }
    return defined > 0 ? sum / defined : NAN;
}
