/* Solving with an objective's Hessian, as exactly as the cost allows. */
#pragma once

#include "core/estimators/linear/solvers/objective.h"
#include "core/math/linalg.h"

/* From cheapest to best. */
typedef enum {
    HESSIAN_DIAGONAL,
    HESSIAN_DENSE_BLOCKS, /* each output's block for the dense columns, and the diagonal for the rest */
    HESSIAN_BLOCKS,       /* each output's block */
    HESSIAN_WHOLE,
} hessian_shape;

/* The most coordinates in a matrix that is factorised at every step. */
enum { MOST_COUPLED = 4096 };

typedef struct {
    const objective *o;
    hessian_shape shape;
    size_t sample; /* the rows that blocks are estimated from, for each output */
    bool rough;    /* until the columns prove too nearly dependent for it; see rough_gram.h */
    cholesky *factors;
    double *matrices, *scales;
    double *inverses, *means; /* of the columns outside the blocks */
    double *spare;
} hessian;

/* In the units of pass_cost, for taking and factorising it. Infinite if it is too large. */
double hessian_cost(const objective *, hessian_shape, size_t sample);

/* Enough rows to estimate the Hessian well, or as many as cost about what a pass does. */
size_t hessian_sample(const objective *);

/* The best shape that costs no more than `allowance`. */
hessian_shape hessian_affordable(const objective *, size_t sample, double allowance);

status hessian_start(ctx *, const objective *, hessian_shape, size_t sample, arena *keep, hessian *out);

/* Takes it anew, at the point that `curvature` comes from. */
status hessian_update(ctx *, hessian *, const double *curvature);

/* The same for a whole Hessian of one output, by QR of the weighted rows. It is several times slower, but
 * copes with the square of the condition number. */
status hessian_update_by_qr(ctx *, hessian *, const double *curvature);

static inline bool hessian_is_exact(const hessian *h) {
    return h->shape == HESSIAN_WHOLE && !h->rough && h->sample >= h->o->data->rows / h->o->data->block_step;
}

/* Multiplies by the inverse of the approximation, in place. */
void hessian_apply_inverse(const hessian *, double *vector);

/* Conjugate gradients end once the squared residual, in the preconditioner's norm, has fallen to
 * `share` of what it was or to `floor`. */
typedef struct {
    double share, floor;
    size_t most_steps;
    size_t steps; /* out */
} solve_goal;

/* Solves the true Hessian's system, with the approximation as a preconditioner. */
status hessian_solve(ctx *, const hessian *, const double *curvature, const double *right_side, solve_goal *,
                     double *solution);
