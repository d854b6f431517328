/* The losses that gradient boosting minimises, as functions of a row's raw scores. */
#pragma once

#include "core/learn/estimator.h"
#include "core/model/outputs.h"

/* In the order of the regressor's "loss" words. */
typedef enum { LOSS_SQUARED, LOSS_ABSOLUTE, LOSS_POISSON, LOSS_GAMMA, LOSS_QUANTILE, LOSS_LOG } loss_kind;

/* The most rows that the functions below take at once. */
enum { LOSS_BLOCK = 1024 };

typedef struct {
    loss_kind kind;
    double quantile; /* 0.5 for absolute error */
    const samples *samples;
    size_t scores;         /* for each row */
    double *raw;           /* `scores` runs, each with a value for every row */
    double *probabilities; /* the same, with three classes or more */
    bool exact_is_over;    /* which side of a quantile a row with no error counts on */
} boosting_loss;

static inline bool loss_has_log_link(loss_kind kind) {
    return kind == LOSS_POISSON || kind == LOSS_GAMMA;
}

static inline link_function loss_link(loss_kind kind) {
    return kind == LOSS_LOG ? LINK_LOGIT : loss_has_log_link(kind) ? LINK_LOG : LINK_IDENTITY;
}

/* These have no curvature, so a leaf's value is a quantile of its residuals rather than a Newton step. */
static inline bool loss_is_pinball(loss_kind kind) {
    return kind == LOSS_ABSOLUTE || kind == LOSS_QUANTILE;
}

/* The best constant scores for the first `rows` rows; also sets `exact_is_over`. Refuses targets that the
 * loss is not defined for. */
status loss_baseline(ctx *, boosting_loss *, size_t rows, double *out);

/* Brings `probabilities` up to date with `raw`. */
status loss_refresh(ctx *, const boosting_loss *, size_t first, size_t count);

/* Weighted. They need fresh `probabilities`, as does the total. */
void loss_derivatives(const boosting_loss *, size_t score, size_t first, size_t count, double *gradients,
                      double *hessians);

double loss_total(const boosting_loss *, size_t first, size_t count);

status loss_residual_quantile(ctx *, const boosting_loss *, row_set positions, double *out);
