/* The second method of Wu, Lin and Weng (2004). */
#include "core/model/kernel/coupling.h"

#include <math.h>

#include "core/math/kernels.h"

/* Solves `matrix` x = 1 for a positive definite matrix, by elimination in its upper triangle. A call to
 * LAPACK for each row would cost more than the arithmetic. */
static void solve_for_ones(double *matrix, size_t size, double *x) {
    for (size_t i = 0; i < size; i++)
        x[i] = 1;
    for (size_t i = 0; i < size; i++) {
        const double *pivot = matrix + i * size;
        double reciprocal = 1 / pivot[i];
        for (size_t j = i + 1; j < size; j++) {
            kernels()->add_scaled(matrix + j * size + j, -pivot[j] * reciprocal, pivot + j, size - j);
            x[j] -= pivot[j] * reciprocal * x[i];
        }
    }
    for (size_t i = size; i-- > 0;) {
        const double *row = matrix + i * size;
        x[i] = (x[i] - kernels()->dot(row + i + 1, x + i + 1, size - i - 1)) / row[i];
    }
}

static double first_chance(sigmoid s, double decision) {
    double chance = 1 / (1 + exp(s.a * decision + s.b));
    return chance < LEAST_CHANCE ? LEAST_CHANCE : chance > 1 - LEAST_CHANCE ? 1 - LEAST_CHANCE : chance;
}

/* Minimises p'Qp over p that sum to 1. Adding 1 to all of Q moves no optimum, and makes it definite. */
void couple_probabilities(const sigmoid *sigmoids, const double *decisions, size_t classes, double *scratch,
                          double *out) {
    if (classes == 2) {
        out[0] = first_chance(sigmoids[0], decisions[0]);
        out[1] = 1 - out[0];
        return;
    }
    for (size_t a = 0; a < classes; a++)
        scratch[a * classes + a] = 1;
    for (size_t a = 0, at = 0; a < classes; a++) {
        for (size_t b = a + 1; b < classes; b++, at++) {
            double first = first_chance(sigmoids[at], decisions[at]), second = 1 - first;
            scratch[a * classes + a] += second * second;
            scratch[b * classes + b] += first * first;
            scratch[a * classes + b] = 1 - first * second;
        }
    }
    solve_for_ones(scratch, classes, out);
    double total = 0;
    for (size_t k = 0; k < classes; k++)
        total += out[k] = fabs(out[k]);
    for (size_t k = 0; k < classes; k++)
        out[k] /= total;
}
