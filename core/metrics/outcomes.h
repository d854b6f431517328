/* Predictions beside the truth: what every metric and curve is computed from. */
#pragma once

#include "core/data/labels.h"

/* What a model's outputs mean. A regressor has no classes and one output a row. A classifier has
 * one output a class, and predicts the largest; with two classes, scores are (-s, s). */
typedef struct {
    labels classes;
    size_t positive;    /* with two classes: the one that precision, recall and thresholds are about */
    bool probabilities; /* otherwise scores, on any scale */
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

/* The class for one row of outputs. `threshold` is NaN, or the lowest positive output of a binary model. */
static inline size_t output_class(const output_format *f, const double *row, double threshold) {
    if (!isnan(threshold))
        return row[f->positive] >= threshold ? f->positive : 1 - f->positive;
    size_t best = 0;
    for (size_t k = 1; k < labels_count(&f->classes); k++)
        best = row[k] > row[best] ? k : best;
    return best;
}

typedef struct {
    const output_format *format;
    size_t count;
    const double *actual;  /* values, or class numbers */
    const double *outputs; /* count x output_width, row by row */
} outcomes;
