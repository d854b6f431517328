#include "core/steps/step_kernels.h"

#include "core/math/vec.h"

static void rescale(double *out, const double *values, size_t n, const rescaling *r) {
    vec centre = vec_all(r->centre), divisor = vec_all(r->divisor), offset = vec_all(r->offset);
    vec low = vec_all(r->low), high = vec_all(r->high);
    for (size_t i = 0; i < n; i += LANES) {
        vec v = (vec_load_some(values + i, n - i, 0) - centre) / divisor + offset;
        vec_store_some(out + i, n - i, vec_min(high, vec_max(low, v)));
    }
}

static void log_of_one_more(double *out, const double *values, size_t n, bool mirrored) {
    int64_t sign_bit = mirrored ? INT64_MIN : 0;
    for (size_t i = 0; i < n; i += LANES) {
        vec_mask v = (vec_mask)vec_load_some(values + i, n - i, 0), sign = v & sign_bit;
        vec_store_some(out + i, n - i, (vec)((vec_mask)vec_log1p((vec)(v ^ sign)) ^ sign));
    }
}

/* exp(x) - 1 loses digits only near 0, where a short series is exact; together they are several
 * times as fast as SLEEF's expm1. */
static inline vec exp_less_one(vec x) {
    static const double inverse_factorials[] = {
        1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720,
        1.0 / 120,     1.0 / 24,     1.0 / 6,     1.0 / 2,    1};
    vec series = {0};
    for (size_t k = 0; k < COUNT_OF(inverse_factorials); k++)
        series = series * x + inverse_factorials[k];
    return vec_select(vec_abs(x) < 0.125, series * x, vec_exp(x) - 1);
}

static inline vec by_side(vec_mask negative, double if_not, double if_so) {
    return vec_select(negative, vec_all(if_so), vec_all(if_not));
}

static void bend(double *out, const double *values, size_t n, const power_curve sides[2]) {
    power_curve a = sides[0], b = sides[1];
    double a_factor = a.gain / a.power, b_factor = b.gain / b.power;
    for (size_t i = 0; i < n; i += LANES) {
        vec v = vec_load_some(values + i, n - i, 0);
        vec_mask negative = v < 0;
        vec exponent =
            by_side(negative, a.power, b.power) * (vec_abs(v) - by_side(negative, a.pivot, b.pivot));
        vec_store_some(out + i, n - i,
                       by_side(negative, a_factor, b_factor) * exp_less_one(exponent) +
                           by_side(negative, a.offset, b.offset));
    }
}

SIMD_TABLE(step_kernel_table, step_kernels) = {.rescale = rescale, .log1p = log_of_one_more, .bend = bend};
