/* What a model's training rows looked like: a histogram of each input, and one of the prediction. Later rows
 * are counted in the same bins, and core/monitor/drift.h compares the two.
 *
 * The counts of all the histograms lie in one array. Each histogram's part of it is:
 *
 *     | missing | unseen level | bin 0 | bin 1 | ... | unused, up to a size that follows from the schema |
 */
#pragma once

#include "core/pipeline/drift_kernels.h"
#include "core/pipeline/pipeline.h"

enum { SLOT_MISSING, SLOT_UNSEEN, SLOT_FIRST_BIN };

/* What is counted for each row. */
typedef enum {
    MEASURE_VALUE,  /* a number, a date, a regressor's prediction, or the positive class's output */
    MEASURE_LEVEL,  /* a category's level, or the predicted one of three or more classes */
    MEASURE_NORM,   /* the sum of the absolute values in a row of a sparse column */
    MEASURE_LENGTH, /* the bytes in a free text */
} drift_measure;

typedef struct {
    drift_measure measure;
    size_t offset, count; /* where its slots start, and how many bins it has */
    /* Bin k is (edges[k - 1], edges[k]], and the outer bins are open. Unused edges are infinite. */
    float edges[DRIFT_EDGES + 1]; /* one more, to make whole vectors */
    dictionary levels;            /* for MEASURE_LEVEL */
    const uint8_t *level_bins;    /* each level's bin; rare levels share bins */
} drift_bins;

typedef struct {
    size_t histograms; /* the inputs', then the prediction's; 0 in a model that has no reference */
    drift_bins *bins;
    size_t slots;
    const uint64_t *counts;
    /* No rows were held out, so the predictions are of training rows, on which many models are too sure. */
    bool predictions_in_sample;
} drift_reference;

/* The histograms of number columns need nothing from the model, so they can be made during the fit's first
 * pass over the features. That saves reading a wide table from memory once more. */
typedef struct number_histograms number_histograms;

/* They are complete once `visitor` has seen every feature. They live in `tmp`, but for the part that the
 * reference takes over, which lives in `keep`. */
status number_histograms_start(ctx *, const table *features, row_set training, arena *tmp, arena *keep,
                               number_histograms **out, column_visitor *visitor);

/* Counts a sample of the `training` rows of `data`, and of the `held_out` outputs. `numbers` is NULL, or was
 * made from the same rows; the result is the same. */
status drift_reference_fit(ctx *, const pipeline *, const table *data, row_set training,
                           const number_histograms *numbers, const outcomes *held_out, arena *keep,
                           drift_reference *out);

status drift_reference_persist(archive *, const pipeline *, drift_reference *);

/* Adds `rows` of the bound table's column j to `counts`, which has the reference's slots. */
void drift_count_input(const drift_reference *, const table *bound, size_t j, row_set rows, uint64_t *counts);

/* The same for every column. */
void drift_count_inputs(const drift_reference *, const table *bound, row_set rows, uint64_t *counts);

/* The same for the prediction. `outputs` has output_width values for each row. */
void drift_count_outputs(const drift_reference *, const output_format *, const double *outputs, row_set rows,
                         uint64_t *counts);

/* Predicts at most `most` of `rows`, spread over all of them, and counts the outputs. */
status drift_count_predicted(ctx *, const drift_reference *, const pipeline *, const table *bound,
                             row_set rows, size_t most, uint64_t *counts);
