#pragma once

#include "core/estimators/linear/solvers/newton.h"

typedef struct {
    penalty penalty;
    bool intercept;
    enum { BY_FASTEST, BY_SAG, BY_SAGA } method;
    stopping_rule stopping; /* for the iterative methods */
} least_squares_options;

/* Minimises half the weighted sum of (y - x . w - b)^2, plus the penalty. Where several unpenalised
 * solutions fit equally well it gives the shortest. */
status least_squares_fit(ctx *, const samples *, const least_squares_options *, arena *keep, predictor *out);
