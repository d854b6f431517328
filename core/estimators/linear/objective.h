/* A smooth linear objective and its derivatives: the weighted sum of a loss over the rows, plus
 * l2 / 2 times the squared coefficients. A point holds `outputs` runs of data->size values. */
#pragma once

#include "core/estimators/linear/linear_data.h"
#include "core/estimators/linear/losses.h"

typedef struct {
    const linear_data *data;
    const double *y;
    loss_function loss;
    size_t outputs;
    double l2; /* not on the intercept */
} objective;

static inline size_t objective_size(const objective *o) {
    return o->outputs * o->data->size;
}

/* What one pass should work out beside the value and the gradient. Each may be NULL. */
typedef struct {
    double *diagonal;  /* of the Hessian */
    double *hessian;   /* its upper triangle; needs `diagonal` */
    double sampled;    /* the share of rows that `hessian` is estimated from */
    double *curvature; /* rows x outputs, for objective_multiply */
} second_order;

status objective_evaluate(ctx *, const objective *, const double *point, second_order, double *value,
                          double *gradient);

/* The Hessian times `vector`, at the point where `curvature` was taken. */
status objective_multiply(ctx *, const objective *, const double *curvature, const double *vector,
                          double *product);

/* Softmax ignores an amount added to every class. This removes such amounts from a step. */
void objective_centre(const objective *, double *step);
