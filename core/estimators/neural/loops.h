/* The vector loops of training a network, in single precision. */
#pragma once

#include "core/math/simd.h"

/* One step of Adam (Kingma and Ba, 2015). `rate` already allows for the moments' starting at zero. */
typedef struct {
    float rate, beta_1, beta_2, epsilon;
    float penalty; /* times each parameter, is added to its gradient */
} adam_step;

typedef struct {
    /* Adds the biases to each of `rows` rows and, if `rectify`, raises what is then negative to zero. */
    void (*add_biases)(float *values, const float *biases, size_t rows, size_t units, bool rectify);
    /* Replaces each value by its logistic function or, if `tanh`, by that. */
    void (*squash)(float *values, size_t count, bool tanh);
    /* Multiplies deltas by the slope that `squash` had at each output. */
    void (*through_squash)(float *deltas, const float *outputs, size_t count, bool tanh);
    /* Zeroes each value with chance `share`, and scales the rest up to keep the mean. */
    void (*drop)(float *values, size_t count, float share, uint32_t seed);
    /* deltas *= scale where the unit's output was above zero, and else 0. */
    void (*through_relu)(float *deltas, const float *outputs, size_t count, float scale);
    /* sums += each of `rows` rows. */
    void (*add_rows)(float *sums, const float *values, size_t rows, size_t units);
    void (*adam)(float *parameters, const float *gradient, float *first, float *second, size_t count,
                 adam_step);
} neural_loop_table;

SIMD_DECLARE(neural_loop_table, neural_loops)
