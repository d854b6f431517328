#include "core/estimators/linear/row_updates.h"

#include "core/math/vec.h"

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

SIMD_TABLE(row_update_table, row_updates) = {.average = average, .pay = pay};
