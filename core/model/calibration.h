/* A map from a classifier's outputs to probabilities that match how often it is right. */
#pragma once

#include "core/model/kernel/coupling.h"
#include "core/model/outputs.h"

/* Added to a probability before its logarithm is taken, as in scikit-learn. */
static const double LEAST_PROBABILITY = 1e-12;

/* Stored, so the order is fixed. */
typedef enum {
    CALIBRATE_NOTHING,
    CALIBRATE_SIGMOID,
    CALIBRATE_ISOTONIC,
    CALIBRATE_TEMPERATURE
} calibration_method;

/* Straight lines between ascending points, and level beyond the first and the last. */
typedef struct {
    size_t count;
    const double *x, *y;
} monotone_curve;

/* A sigmoid or a curve gives one class's chance against the rest, and the chances are then scaled to add up
 * to 1. There are score_count(classes) of them: with two classes, just one, for the second. */
typedef struct {
    calibration_method method;
    sigmoid *sigmoids;
    monotone_curve *curves;
    double power;          /* one over the temperature: softmax(power x the scores) */
    bool of_probabilities; /* the scores for that are the logarithms of the outputs */
} calibration;

/* Replaces `rows` rows of `classes` outputs. */
void calibration_apply(const calibration *, double *outputs, size_t rows, size_t classes);

status calibration_persist(archive *, calibration *);
