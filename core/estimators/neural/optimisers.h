/* The ways of training a network. Each minimises the mean loss plus alpha |weights|^2 / (2 x the rows in a
 * batch). */
#pragma once

#include "core/estimators/neural/backprop.h"

enum { SOLVER_ADAM, SOLVER_SGD, SOLVER_LBFGS };
enum { RATE_CONSTANT, RATE_INVSCALING, RATE_ADAPTIVE, RATE_COSINE };

typedef struct {
    int solver, learning_rate;
    double alpha, learning_rate_init, power_t, tol, momentum, beta_1, beta_2, epsilon, dropout;
    size_t max_iter, n_iter_no_change, max_fun;
    bool shuffle, nesterovs_momentum;
} optimiser_options;

typedef struct {
    const optimiser_options *options;
    training_network *network;
    dense_rows training, validation; /* the second is empty without early stopping */
    rng random;
    /* Results. The curves have room for `max_iter` values, and the second is only for early stopping. */
    solver_report report;
    double *losses, *validation_losses;
} optimisation;

/* Adam, or gradient descent with momentum, on batches of rows. With validation rows, it keeps the parameters
 * from the pass that did best on those. */
status descend_in_batches(ctx *, optimisation *);

/* Limited-memory BFGS on all the rows at once. */
status descend_by_lbfgs(ctx *, optimisation *);

static inline status fail_diverged(ctx *cx) {
    return fail(cx, E_NUMERIC,
                "The network diverged. Add a StandardScaler step, or lower \"learning_rate_init\".");
}
