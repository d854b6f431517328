/* A convex linear objective: the weighted sum of a smooth loss over the rows, plus penalties. */
#pragma once

#include "core/estimators/linear/solvers/losses.h"
#include "core/estimators/linear/solvers/passes.h"

/* l1 |w|_1 + l2 |w|^2 / 2 */
typedef struct {
    double l1, l2;
    bool positive; /* no coefficient may be below zero */
} penalty;

static inline bool is_smooth(penalty p) {
    return p.l1 == 0 && !p.positive;
}

/* The x that minimises (x - value)^2 / 2 + threshold |x|. */
static inline double soft_threshold(double value, double threshold) {
    return value > threshold ? value - threshold : value < -threshold ? value + threshold : 0;
}

typedef struct {
    const linear_data *data;
    const double *y;
    smooth_loss loss;
    size_t outputs;
    penalty penalty;
    const double *extra_curvature; /* optional: more curvature for each coordinate, in the Hessian alone */
    double power;                  /* see loss_block for these two */
    const double *offsets;
} objective;

static inline size_t objective_size(const objective *o) {
    return o->outputs * o->data->size;
}

/* How many of a point's first coordinates no penalty applies to. */
static inline size_t objective_free(const objective *o) {
    return o->outputs * first_penalised(o->data);
}

/* What the penalties add to the Hessian's diagonal. */
static inline double penalty_curvature(const objective *o, size_t coordinate) {
    return (coordinate < objective_free(o) ? 0 : o->penalty.l2) +
           (o->extra_curvature ? o->extra_curvature[coordinate] : 0);
}

/* The value where every coordinate is zero. */
double objective_at_zero(const objective *);

double objective_l1_term(const objective *, const double *point);

/* The whole value, and the gradient of all but the L1 term. `curvature` receives `outputs` runs of a
 * value for each row, which is all that the functions below need to know of the point.
 * `gradient` needs room for one more value. */
status objective_evaluate(ctx *, const objective *, const double *point, double *value, double *gradient,
                          double *curvature);

/* The Hessian times `vector`. */
status objective_multiply(ctx *, const objective *, const double *curvature, const double *vector,
                          double *product);

/* The diagonal of the loss's Hessian and, if `with_means`, its rows for the constant column after that. */
status objective_diagonal(ctx *, const objective *, const double *curvature, bool with_means, double *out);

/* The upper triangle of the Hessian. A sample is of so many rows for each output. */
status objective_hessian(ctx *, const objective *, const double *curvature, gram_estimate, double *hessian);

/* Each output's own block of the Hessian, for the first `columns` columns. `diagonal` is from
 * objective_diagonal. */
status objective_hessian_blocks(ctx *, const objective *, const double *curvature, const double *diagonal,
                                size_t columns, gram_estimate, double *blocks);

/* Some changes leave every prediction as it was: an amount added to every class of a softmax, or
 * moved from the intercept to every level of a category. The first function takes them out of a step,
 * as an L2 penalty would; the second is its transpose, for gradients. */
void objective_centre_step(const objective *, double *step);
void objective_centre_gradient(const objective *, double *gradient);

/* Subtracts from each of `count` columns its mean over the outputs. */
void centre_outputs(double *point, size_t count, size_t outputs);
