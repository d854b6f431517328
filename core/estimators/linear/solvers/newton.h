#pragma once

#include "core/estimators/linear/solvers/hessian.h"

/* scikit-learn's "tol" and "max_iter". Left null, the solver runs to the optimum. */
typedef struct {
    param_value tol, max_iter;
} stopping_rule;

extern const param_spec stopping_params[];

static inline size_t iteration_limit(const stopping_rule *rule, size_t otherwise) {
    return (size_t)param_number_or(rule->max_iter, (double)otherwise);
}

/* The share of the objective that may be left to gain: the square of "tol", or at least `finest`. */
static inline double precision_wanted(const stopping_rule *rule, double finest) {
    return fmax(finest, pow(param_number_or(rule->tol, 0), 2));
}

/* Minimises the objective from `point`, in place. Iterations are added to those in `report`. */
status newton_minimise(ctx *, const objective *, const stopping_rule *, double *point, solver_report *report);

/* What one fit leaves for the next, on the same data with another penalty. */
typedef struct {
    arena *memory;
    hessian hessian;
    size_t passes; /* of all the fits so far */
} newton_history;

/* newton_minimise, from where the last fit in `history` ended. */
status newton_continue(ctx *, const objective *, const stopping_rule *, newton_history *, double *point,
                       solver_report *report);

/* How far a squared loss with an L1 penalty can be above its minimum, from objective_evaluate's results. */
double duality_gap(const objective *, const double *point, double value, const double *gradient);
