/* Prediction intervals from the residuals of rows that a fit never saw: split conformal prediction with
 * normalised scores (Lei et al., 2018), taken within bands of the prediction (Bostrom and Johansson, 2020).
 *
 * A row's score is the size of its residual over the usual size at its prediction. An interval is the
 * prediction, plus and minus the usual size there times a quantile of the scores. */
#pragma once

#include "core/base/memory/arena.h"

enum { MAX_SIZE_KNOTS = 24, MAX_BANDS = 5 };

typedef struct {
    size_t count;
    /* The usual size of a residual is linear between these. */
    size_t knot_count;
    double knot_predictions[MAX_SIZE_KNOTS], knot_sizes[MAX_SIZE_KNOTS], least_size;
    /* Band b has the predictions up to band_tops[b], and the scores up to position band_ends[b]. */
    size_t band_count, band_ends[MAX_BANDS];
    double band_tops[MAX_BANDS];
    double *scores, *band_scores; /* ascending: all together, and within each band */
} conformal;

/* The fewest rows that an interval at this level can be drawn from. */
double conformal_rows_needed(double level);

/* The last argument comes with room for `count` values in each list of scores. Reorders `predicted`. All are
 * finite. */
status conformal_fit(ctx *, double *predicted, const double *actual, size_t count, conformal *);

/* Widens predictions, which `lower` and `upper` both hold, to intervals. There must be enough rows. */
void conformal_widen(const conformal *, double level, double *lower, double *upper, size_t count);
