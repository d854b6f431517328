/* The steps' vector loops. In each, `out` may be `values`, and a missing value stays missing. */
#pragma once

#include "core/math/simd.h"

/* (value - centre) / divisor + offset, kept between `low` and `high`. */
typedef struct {
    double centre, divisor, offset, low, high;
} rescaling;

/* gain * expm1(power * (size - pivot)) / power + offset, where `power` is not 0. */
typedef struct {
    double power, pivot, gain, offset;
} power_curve;

typedef struct {
    void (*rescale)(double *out, const double *values, size_t n, const rescaling *);

    /* log(1 + value), or if `mirrored`, log(1 + |value|) with the value's sign. */
    void (*log1p)(double *out, const double *values, size_t n, bool mirrored);

    /* Applies sides[0] to each value that is not negative, and sides[1] to the size of each that is. */
    void (*bend)(double *out, const double *values, size_t n, const power_curve sides[2]);
} step_kernel_table;

SIMD_DECLARE(step_kernel_table, step_kernels)
