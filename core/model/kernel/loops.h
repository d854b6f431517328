/* The vector loops that evaluate kernels. */
#pragma once

#include "core/math/simd.h"
#include "core/model/kernel/kernel.h"

/* Outputs of `combine` come in multiples of this. */
enum { COMBINE_STEP = 8 };

typedef struct {
    /* Finishes kernel_evaluate. With sparse points, the rows arrive holding that part's products. */
    void (*evaluate)(const kernel_request *);

    /* out[k] += the sum over i of values[i] * weights[i * outputs + k] */
    void (*combine)(double *out, size_t outputs, const double *values, const double *weights, size_t count);

} kernel_loop_table;

SIMD_DECLARE(kernel_loop_table, kernel_loops)
