#pragma once

#include "core/estimators/linear/objective.h"

/* scikit-learn's "tol" and "max_iter". Left null, the solver runs to the optimum. */
typedef struct {
    param_value tol, max_iter;
} stopping_rule;

extern const param_spec stopping_params[];

/* Minimises the objective, starting from zero, and stores the result as the model's outputs from
 * `first_output`. */
status newton_fit(ctx *, const objective *, const stopping_rule *, size_t first_output, linear_model *);
