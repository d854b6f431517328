/* A machine's fitted attributes, as scikit-learn lays them out. */
#include "core/estimators/svm/trainer.h"

#include "core/math/kernels.h"

/* Past this many numbers, a document names the support vectors' rows without spelling them out. */
enum { MAX_LISTED_VALUES = 250000 };

/* scikit-learn turns a binary model's function toward the second class. */
static status describe_signed(ctx *cx, const machine *m, const char *key, const double *values, size_t rows,
                              size_t columns, bool transpose, cJSON *fitted) {
    SCRATCH(tmp, cx);
    double *shown = TRY_RAW(cx, tmp, double, MAX(rows, 1) * columns), sign = m->classes == 2 ? -1 : 1;
    for (size_t i = 0; i < MAX(rows, 1); i++)
        for (size_t j = 0; j < columns; j++)
            shown[i * columns + j] = 0 + sign * values[transpose ? j * rows + i : i * columns + j];
    return rows ? json_set_matrix(cx, fitted, key, shown, rows, columns)
                : json_set_reals(cx, fitted, key, shown, columns);
}

static status describe_vectors(ctx *cx, const machine *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    size_t count = m->vectors.count, width = m->layout.width;
    double *numbers = TRY_RAW(cx, tmp, double, machine_groups(m));
    for (size_t k = 0; k < machine_groups(m); k++)
        numbers[k] = (double)(m->starts[k + 1] - m->starts[k]);
    TRY(json_set_reals(cx, fitted, "n_support", numbers, machine_groups(m)));
    if (size_product(count, width) > MAX_LISTED_VALUES) {
        json_set(fitted, "support_vectors", cJSON_CreateNull());
        return OK;
    }
    double *rows = TRY_NEW(cx, tmp, double, count * width);
    for (size_t i = 0; i < count; i++)
        point_add_scaled(rows + i * width, 1, &m->layout, &m->vectors, i);
    return json_set_matrix(cx, fitted, "support_vectors", rows, count, width);
}

/* The margin is the distance from the boundary to either edge of the street: 1 / |w|. */
static status describe_hyperplanes(ctx *cx, const machine *m, cJSON *fitted) {
    SCRATCH(tmp, cx);
    size_t functions = machine_functions(m), width = m->layout.width;
    double *margins = TRY_RAW(cx, tmp, double, functions);
    for (size_t f = 0; f < functions; f++)
        margins[f] = 1 / sqrt(kernels()->dot(m->coef + f * width, m->coef + f * width, width));
    TRY(json_set_reals(cx, fitted, "margin", margins, functions));
    return describe_signed(cx, m, "coef", m->coef, functions, width, false, fitted);
}

status machine_describe(ctx *cx, const predictor *p, cJSON *fitted) {
    const machine *m = p->model;
    if (m->kernel.kind == KERNEL_LINEAR)
        TRY(describe_hyperplanes(cx, m, fitted));
    else
        json_set_number(fitted, "gamma", m->kernel.gamma);
    TRY(describe_signed(cx, m, "intercept", m->intercept, 0, machine_functions(m), false, fitted));
    TRY(describe_signed(cx, m, "dual_coef", m->dual_coef, machine_rivals(m), m->vectors.count, true, fitted));
    return describe_vectors(cx, m, fitted);
}
