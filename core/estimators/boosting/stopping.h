/* Early stopping for gradient boosting. */
#pragma once

#include "core/estimators/boosting/loss.h"
#include "core/metrics/metrics.h"

typedef struct {
    param_value early_stopping, scoring, validation_fraction;
    size_t n_iter_no_change;
    double tol;
} stopping_options;

extern const param_spec boosting_stopping_params[];

status stopping_check(ctx *, const stopping_options *, estimator_kind);

typedef struct {
    const stopping_options *options;
    bool active;
    metric metric; /* METRIC_COUNT for the loss */
    size_t training_rows;
    size_t count;
    double *train_scores,
        *validation_scores; /* higher is better; the second is NULL with no validation rows */
} early_stopper;

/* Moves the validation rows, if there are any, to the end of `s`. */
status stopper_start(ctx *, const stopping_options *, size_t max_iter, samples *s, arena *keep,
                     early_stopper *out);

/* Records the scores of the model so far, and says whether they have stopped improving. */
status stopper_judge(ctx *, early_stopper *, const boosting_loss *, bool *stop);
