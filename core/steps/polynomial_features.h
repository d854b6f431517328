/* PolynomialFeatures's state. */
#pragma once

#include "core/steps/step.h"

enum { MAX_DEGREE = 100 };

struct polynomial;

/* Lists the inputs whose product is this output, and returns how many. */
size_t polynomial_factors(const struct polynomial *, size_t output, uint32_t factors[static MAX_DEGREE]);
