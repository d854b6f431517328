#include "core/model/bayes/loops.h"

#include "core/math/vec.h"

static void binarize(double *values, size_t n, double threshold) {
    for (size_t i = 0; i < n; i++)
        values[i] = values[i] > threshold ? 1.0 : 0.0;
}

static void subtract_squares(double *restrict scores, const double *restrict values, size_t n, double mean,
                             double scale) {
    for (size_t i = 0; i < n; i++) {
        double distance = scale * (values[i] - mean);
        scores[i] -= distance * distance;
    }
}

SIMD_TABLE(bayes_loop_table, bayes_loops) = {.binarize = binarize, .subtract_squares = subtract_squares};
