#pragma once

#include "core/estimators/linear/newton.h"

/* Minimises the weighted sum of (y - x . w - b)^2, plus alpha |w|^2. Where several solutions fit
 * equally well it gives the shortest. `rule` matters only for matrices too large to factorise. */
status least_squares_fit(ctx *, const samples *, double alpha, bool intercept, const stopping_rule *rule,
                         arena *keep, linear_model *out);
