#include "core/estimators/linear/solvers/row_updates.h"

#include <math.h>

#include "core/math/vec.h"

static coef_sizes add(double *coef, double amount, const double *row, size_t n) {
    vec sum = {0}, squares = {0};
    size_t j = 0;
    for (; j + LANES <= n; j += LANES) {
        vec moved = vec_load(coef + j) + amount * vec_load(row + j);
        vec_store(coef + j, moved);
        sum += vec_abs(moved);
        squares += moved * moved;
    }
    coef_sizes sizes = {vec_sum(sum), vec_sum(squares)};
    for (; j < n; j++) {
        coef[j] += amount * row[j];
        sizes.sum += fabs(coef[j]);
        sizes.squares += coef[j] * coef[j];
    }
    return sizes;
}

static void average(averaged_step step, double *restrict coef, double *restrict memory, double change,
                    const double *restrict row, size_t n) {
    for (size_t j = 0; j < n; j++) {
        coef[j] = averaged_update(step, coef[j], memory[j], change * row[j]);
        memory[j] += change * row[j];
    }
}

static void pay(double *restrict coef, double *restrict paid, double due, double scale, size_t n) {
    double inverse_scale = 1 / scale;
    for (size_t j = 0; j < n; j++)
        pay_penalty(&coef[j], &paid[j], due, scale, inverse_scale);
}

SIMD_TABLE(row_update_table, row_updates) = {.add = add, .average = average, .pay = pay};
