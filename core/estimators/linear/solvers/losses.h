/* Smooth losses of a linear score, a block of rows at a time. */
#pragma once

#include "core/math/simd.h"

/* `scores` and `curvature` each hold `outputs` runs of `rows` values. */
typedef struct {
    size_t rows, outputs;
    const double *y, *weights; /* weights may be NULL */
    double *scores;            /* in: the scores. out: the weighted loss's slope in each */
    double *curvature;         /* out: its second derivative in each; for softmax, the probabilities */
    size_t curvature_stride;   /* from one run to the next */
    double power;              /* for SMOOTH_TWEEDIE, as is the next */
    const double *offsets;     /* added to each row's loss, so that none is negative */
} loss_block;

typedef enum {
    SMOOTH_SQUARED,       /* (score - y)^2 / 2 */
    SMOOTH_LOGISTIC,      /* y is 0 or 1 */
    SMOOTH_SQUARED_HINGE, /* y is 0 or 1 */
    SMOOTH_SOFTMAX,       /* y is a class number; the only loss with several outputs */
    SMOOTH_TWEEDIE,       /* half the deviance of y from the mean exp(score) */
    SMOOTH_LOSSES
} smooth_loss;

typedef struct {
    /* Each returns the block's weighted loss. */
    double (*evaluate[SMOOTH_LOSSES])(const loss_block *);

    /* Replaces changes in softmax's scores by the changes in its slopes. */
    void (*softmax_response)(const loss_block *);
} loss_table;

SIMD_DECLARE(loss_table, losses)
