/* The vector loops of naive Bayes. */
#pragma once

#include "core/math/simd.h"

typedef struct {
    /* values = values > threshold */
    void (*binarize)(double *values, size_t n, double threshold);

    /* scores -= (scale * (values - mean))^2 */
    void (*subtract_squares)(double *scores, const double *values, size_t n, double mean, double scale);
} bayes_loop_table;

SIMD_DECLARE(bayes_loop_table, bayes_loops)
