/* Numerical integration. */
#pragma once

#include "core/base/common.h"

/* The Gauss-Legendre rule on [0, 1], which is exact for polynomials of a degree below 2 x `count`. */
void gauss_legendre(size_t count, double *points, double *weights);
