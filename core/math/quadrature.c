#include "core/math/quadrature.h"

#include <math.h>

/* Newton's method doubles the correct digits with each step, from a start that has two or more. */
enum { NEWTON_STEPS = 5 };

/* The Legendre polynomial's value at x, by Bonnet's recursion, and its slope there. */
static double legendre(size_t degree, double x, double *slope) {
    double value = x, previous = 1;
    for (size_t k = 2; k <= degree; k++) {
        double next = ((double)(2 * k - 1) * x * value - (double)(k - 1) * previous) / (double)k;
        previous = value;
        value = next;
    }
    *slope = (double)degree * (previous - x * value) / ((1 - x) * (1 + x));
    return value;
}

void gauss_legendre(size_t count, double *points, double *weights) {
    for (size_t i = 0; i < divide_up(count, 2); i++) {
        double root = cos(M_PI * ((double)i + 0.75) / ((double)count + 0.5)), slope;
        for (size_t step = 0; step < NEWTON_STEPS; step++) {
            double value = legendre(count, root, &slope);
            root -= value / slope;
        }
        legendre(count, root, &slope);
        points[i] = (1 - root) / 2;
        points[count - 1 - i] = (1 + root) / 2;
        weights[i] = weights[count - 1 - i] = 1 / ((1 - root) * (1 + root) * slope * slope);
    }
}
