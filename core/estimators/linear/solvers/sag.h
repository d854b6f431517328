#pragma once

#include "core/estimators/linear/solvers/newton.h"

/* Minimises a squared, logistic or softmax objective from zero, by SAGA if `unbiased` and else by SAG.
 * The first column must not be penalised. Without "tol", Newton's method then finishes the job. */
status sag_minimise(ctx *, const objective *, bool unbiased, const stopping_rule *, double *point,
                    solver_report *);
