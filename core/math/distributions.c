/* The t and F tails are the regularised incomplete beta function, evaluated by the continued fraction of
 * DiDonato and Morris (ACM TOMS 18, 1992), which stays accurate when one shape is in the millions. */
#include "core/math/distributions.h"

#include <float.h>
#include <math.h>

/* lgamma itself writes to a global. */
static double log_gamma(double x) {
    int sign;
    return lgamma_r(x, &sign);
}

/* What Stirling's formula leaves out of log_gamma(x), for x of 30 or more. */
static double stirling_remainder(double x) {
    double s = 1 / (x * x);
    return (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s / 1680))) / x;
}

/* With a large shape, the two large log-gammas are subtracted on paper. */
static double log_beta(double a, double b) {
    double small = fmin(a, b), large = fmax(a, b), sum = a + b;
    if (large < 30)
        return log_gamma(a) + log_gamma(b) - log_gamma(sum);
    return log_gamma(small) + small * (1 - log(sum)) - (large - 0.5) * log1p(small / large) +
           stirling_remainder(large) - stirling_remainder(sum);
}

/* x^a y^b / (B(a, b) I_x(a, b)) for y = 1 - x, by Lentz's method. */
static double beta_fraction(double a, double b, double x, double y) {
    enum { MOST_TERMS = 100000 };
    double gap = a * y - b * x + 1, value = a * gap / (a + 1), c = value, d = 0;
    for (int m = 1; m < MOST_TERMS; m++) {
        double below = a + 2 * m - 1, shared = m * (b - m) * x / below;
        double numerator = (a + m - 1) * (a + b + m - 1) * x * shared / below;
        double denominator = m + shared + (a + m) * (gap + m * (1 + y)) / (below + 2);
        d = 1 / (denominator + numerator * d);
        c = denominator + numerator / c;
        value *= c * d;
        if (fabs(c * d - 1) <= DBL_EPSILON)
            break;
    }
    return value;
}

/* I_x(a, b) at x = 1 / (1 + odds), which loses no digits of either x or 1 - x. */
static double incomplete_beta(double a, double b, double odds) {
    if (isnan(odds) || !(a > 0 && b > 0))
        return NAN;
    if (odds <= 0 || isinf(odds))
        return odds <= 0;
    double x = 1 / (1 + odds), y = odds / (1 + odds);
    double log_front = -a * log1p(odds) - b * log1p(1 / odds) - log_beta(a, b);
    if (odds > (b + 1) / (a + 1))
        return exp(log_front - log(beta_fraction(a, b, x, y)));
    return 1 - exp(log_front) / beta_fraction(b, a, y, x);
}

double f_upper_tail(double f, double numerator_freedom, double denominator_freedom) {
    return incomplete_beta(denominator_freedom / 2, numerator_freedom / 2,
                           f * (numerator_freedom / denominator_freedom));
}

double t_two_sided(double t, double freedom) {
    return isinf(freedom) ? erfc(fabs(t) * M_SQRT1_2) : f_upper_tail(t * t, 1, freedom);
}

double t_critical(double area, double freedom) {
    if (!(area > 0 && area < 1 && freedom > 0))
        return NAN;
    double low = 0, high = 1;
    while (t_two_sided(high, freedom) > area)
        high *= 2;
    while (high - low > DBL_EPSILON * high) {
        double middle = (low + high) / 2;
        *(t_two_sided(middle, freedom) > area ? &low : &high) = middle;
    }
    return high;
}

/* For whole degrees of freedom the tail is a finite sum (Abramowitz and Stegun, 26.4.4 and 26.4.5). */
double chi_squared_upper_tail(double x, size_t freedom) {
    if (isnan(x) || freedom == 0)
        return NAN;
    if (x <= 0 || isinf(x))
        return x <= 0;
    double half = x / 2, tail = freedom % 2 ? erfc(sqrt(half)) : 0;
    for (size_t k = freedom % 2; k < freedom; k += 2)
        tail += exp((double)k / 2 * log(half) - half - log_gamma((double)k / 2 + 1));
    return fmin(tail, 1);
}

const rational_function normal_quantile_pieces[2] = {
    {{2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987, 13731.69376550946,
      1971.5909503065513, 133.14166789178438, 3.3871328727963665},
     {5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597, 5394.196021424751,
      687.1870074920579, 42.31333070160091, 1.0}},
    {{0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684, 3.6478483247632045,
      5.769497221460691, 4.630337846156546, 1.4234371107496835},
     {1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
      0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0}}};

static inline double rational_at(const rational_function *f, double x) {
    double above = 0, below = 0;
#pragma GCC unroll 8
    for (size_t k = 0; k < 8; k++) {
        above = above * x + f->above[k];
        below = below * x + f->below[k];
    }
    return above / below;
}

/* Wichura's algorithm AS 241 (Applied Statistics 37, 1988), but for the farthest tails. */
double normal_quantile(double share) {
    double offset = share - 0.5, tail = fmin(share, 1 - share);
    if (!(fabs(offset) > 0.425))
        return offset * rational_at(&normal_quantile_pieces[0], 0.180625 - offset * offset);
    double depth = sqrt(-log(tail));
    return copysign(depth <= 5 ? rational_at(&normal_quantile_pieces[1], depth - 1.6)
                               : t_critical(2 * tail, INFINITY),
                    offset);
}
