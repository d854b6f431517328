/* Tail areas for significance tests. They keep their relative accuracy however small they are.
 * A NaN argument gives NaN. */
#pragma once

#include <stddef.h>

/* P(|T| > |t|) for Student's t. Infinite `freedom` gives the normal distribution. */
double t_two_sided(double t, double freedom);

/* The positive t at which t_two_sided is `area`. */
double t_critical(double area, double freedom);

/* P(F > f) */
double f_upper_tail(double f, double numerator_freedom, double denominator_freedom);

/* P(X > x) */
double chi_squared_upper_tail(double x, size_t freedom);

/* The z with P(Z < z) = share, for a standard normal Z and a share inside 0 and 1. */
double normal_quantile(double share);

typedef struct {
    double above[8], below[8]; /* coefficients, from the highest power down */
} rational_function;

/* What normal_quantile works from: near the middle, and in the tails. */
extern const rational_function normal_quantile_pieces[2];
