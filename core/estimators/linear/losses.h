/* Smooth losses of a linear score, a block of rows at a time. */
#pragma once

#include "core/math/simd.h"

/* Each array but `y` and `weights` holds `outputs` runs of `rows` values. */
typedef struct {
    size_t rows, outputs;
    const double *y, *weights; /* weights may be NULL */
    double *scores;            /* in: the scores. out: the weighted loss's slope in each */
    double *curvature;         /* out: its second derivative in each; for softmax, the probabilities */
} loss_block;

/* Returns the block's weighted loss. */
typedef double (*loss_function)(const loss_block *);

typedef struct {
    loss_function squared;  /* (score - y)^2 / 2 */
    loss_function logistic; /* y is 0 or 1 */
    loss_function softmax;  /* y is a class number; the only loss with several outputs */
} loss_table;

SIMD_DECLARE(loss_table, losses)
