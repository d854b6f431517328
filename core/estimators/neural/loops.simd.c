#include "core/estimators/neural/loops.h"

#include <math.h>

#include "core/math/vec.h"

static void add_biases(float *restrict values, const float *restrict biases, size_t rows, size_t units,
                       bool rectify) {
    float least = rectify ? 0 : -INFINITY;
    for (size_t i = 0; i < rows; i++, values += units)
        for (size_t k = 0; k < units; k++)
            values[k] = values[k] + biases[k] < least ? least : values[k] + biases[k];
}

/* tanh(x) = 2 logistic(2x) - 1. The bound keeps the results clear of denormal numbers. */
static void squash(float *values, size_t count, bool tanh) {
    float slope = tanh ? 2 : 1;
    size_t i = 0;
    for (size_t k = 0; k < count; k++)
        values[k] = -slope * values[k] > 40 ? 40 : -slope * values[k];
    for (; i + FLOAT_LANES <= count; i += FLOAT_LANES)
        *(floats *)(values + i) = floats_exp(*(floats *)(values + i));
    for (; i < count; i++)
        values[i] = expf(values[i]);
    for (size_t k = 0; k < count; k++)
        values[k] = slope / (1 + values[k]) - (slope - 1);
}

static void through_squash(float *restrict deltas, const float *restrict outputs, size_t count, bool tanh) {
    for (size_t i = 0; i < count; i++)
        deltas[i] *= (1 - outputs[i]) * (outputs[i] + (float)tanh);
}

/* Each draw is a hash of its position (Wellons' lowbias32), so that the loop vectorises. */
static void drop(float *values, size_t count, float share, uint32_t seed) {
    uint32_t bar = (uint32_t)((double)share * UINT32_MAX);
    float scale = 1 / (1 - share);
    for (size_t i = 0; i < count; i++) {
        uint32_t draw = seed + (uint32_t)i;
        draw = (draw ^ draw >> 16) * 0x7feb352dU;
        draw = (draw ^ draw >> 15) * 0x846ca68bU;
        values[i] *= draw < bar ? 0 : scale;
    }
}

static void through_relu(float *restrict deltas, const float *restrict outputs, size_t count, float scale) {
    for (size_t i = 0; i < count; i++)
        deltas[i] *= outputs[i] > 0 ? scale : 0;
}

static void add_rows(float *restrict sums, const float *restrict values, size_t rows, size_t units) {
    for (size_t i = 0; i < rows; i++, values += units)
        for (size_t k = 0; k < units; k++)
            sums[k] += values[k];
}

/* A dead unit's numbers decay toward zero, and arithmetic on denormal ones is very slow. */
static inline float flushed(float value) {
    return fabsf(value) < 1e-15F ? 0 : value;
}

static void adam(float *restrict parameters, const float *restrict gradient, float *restrict first,
                 float *restrict second, size_t count, adam_step s) {
    for (size_t i = 0; i < count; i++) {
        float slope = flushed(gradient[i] + s.penalty * parameters[i]);
        first[i] = flushed(s.beta_1 * first[i] + (1 - s.beta_1) * slope);
        second[i] = s.beta_2 * second[i] + (1 - s.beta_2) * (slope * slope + 1e-30F);
        parameters[i] = flushed(parameters[i] - s.rate * first[i] / (sqrtf(second[i]) + s.epsilon));
    }
}

SIMD_TABLE(neural_loop_table, neural_loops) = {.add_biases = add_biases,
                                               .squash = squash,
                                               .through_squash = through_squash,
                                               .drop = drop,
                                               .through_relu = through_relu,
                                               .add_rows = add_rows,
                                               .adam = adam};
