#include "core/math/kernels.h"

#include <math.h>

#include "core/math/vec.h"

/* Independent sums that keep the multipliers busy; also how many columns share a pass. */
enum { WAYS = 4 };

static double dot(const double *a, const double *b, size_t n) {
    vec sums[WAYS] = {0};
    size_t i = 0;
    for (; i + WAYS * LANES <= n; i += WAYS * LANES)
        for (size_t k = 0; k < WAYS; k++)
            sums[k] += vec_load(a + i + k * LANES) * vec_load(b + i + k * LANES);
    for (; i + LANES <= n; i += LANES)
        sums[0] += vec_load(a + i) * vec_load(b + i);
    double sum = vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

static double weighted_squares(const double *values, const double *weights, size_t n) {
    vec sum = {0};
    for (size_t i = 0; i < n; i += LANES) {
        vec v = vec_load_some(values + i, n - i, 0);
        sum += v * v * vec_load_some(weights + i, n - i, 0);
    }
    return vec_sum(sum);
}

static void multiply(double *out, const double *a, const double *b, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        vec_store_some(out + i, n - i, vec_load_some(a + i, n - i, 0) * vec_load_some(b + i, n - i, 0));
}

static void add_scaled(double *restrict out, double scale, const double *restrict values, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] += scale * values[i];
}

static void add_columns(double *restrict out, const double *const *columns, const double *weights,
                        size_t count, size_t n) {
    /* A short column is over before the processor would think to read ahead. */
    enum { SHORT = 160, AHEAD = 2 * WAYS, LINE = 8 };
    size_t j = 0;
    for (; j + WAYS <= count; j += WAYS) {
        const double *a = columns[j], *b = columns[j + 1], *c = columns[j + 2], *d = columns[j + 3];
        double wa = weights[j], wb = weights[j + 1], wc = weights[j + 2], wd = weights[j + 3];
        for (size_t k = j + AHEAD; n <= SHORT && k < MIN(j + AHEAD + WAYS, count); k++)
            for (size_t i = 0; i < n; i += LINE)
                __builtin_prefetch(columns[k] + i);
        for (size_t i = 0; i < n; i++)
            out[i] = out[i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i];
    }
    for (; j < count; j++)
        add_scaled(out, weights[j], columns[j], n);
}

static void dot_columns(double *out, const double *const *columns, size_t count, const double *values,
                        size_t n) {
    size_t j = 0, whole = n - n % LANES;
    for (; j + WAYS <= count; j += WAYS) {
        vec sums[WAYS] = {0};
        for (size_t i = 0; i < whole; i += LANES)
            for (size_t k = 0; k < WAYS; k++)
                sums[k] += vec_load(columns[j + k] + i) * vec_load(values + i);
        for (size_t k = 0; k < WAYS; k++) {
            double sum = vec_sum(sums[k]);
            for (size_t i = whole; i < n; i++)
                sum += columns[j + k][i] * values[i];
            out[j + k] += sum;
        }
    }
    for (; j < count; j++)
        out[j] += dot(columns[j], values, n);
}

static inline vec load_indexed(const double *values, const uint32_t *index, size_t at) {
    if (!index)
        return vec_load(values + at);
    vec loaded = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        loaded[lane] = values[index[at + lane]];
    return loaded;
}

static inline vec_mask is_present(vec v) {
    return v == v; // NOLINT(misc-redundant-expression): false for NaN
}

static void gather(double *out, const double *values, const uint32_t *index, size_t n, double fill,
                   double shift) {
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) {
        vec v = load_indexed(values, index, i);
        vec_store(out + i, vec_select(is_present(v), v, vec_all(fill)) - shift);
    }
    for (; i < n; i++) {
        double v = values[index ? index[i] : i];
        out[i] = (isnan(v) ? fill : v) - shift;
    }
}

static value_summary summarize(const double *values, const uint32_t *index, size_t n) {
    vec sum = {0}, low = vec_all(INFINITY), high = vec_all(-INFINITY);
    vec_mask count = {0};
    for (size_t i = 0; i < n; i += LANES) {
        vec v = vec_all(NAN);
        if (i + LANES <= n)
            v = load_indexed(values, index, i);
        else
            for (size_t lane = 0; i + lane < n; lane++)
                v[lane] = values[index ? index[i + lane] : i + lane];
        count -= is_present(v);
        sum += vec_select(is_present(v), v, (vec){0});
        low = vec_min(v, low);
        high = vec_max(v, high);
    }
    value_summary summary = {.sum = vec_sum(sum), .min = INFINITY, .max = -INFINITY};
    for (size_t lane = 0; lane < LANES; lane++) {
        summary.count += (size_t)count[lane];
        summary.min = MIN(summary.min, low[lane]);
        summary.max = MAX(summary.max, high[lane]);
    }
    return summary;
}

static bool any_outside(const double *values, size_t n, double low, double high) {
    vec_mask outside = {0};
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + LANES <= n; i += LANES)
        outside |= (vec_load(values + i) < low) | (vec_load(values + i) > high);
    bool found = vec_any(outside);
    for (; i < n; i++)
        found |= values[i] < low || values[i] > high;
    return found;
}

static deviation_sums deviations(const double *values, size_t n, double centre, double scale) {
    vec sum = {0}, squares = {0};
    for (size_t i = 0; i < n; i += LANES) {
        vec v = (vec_load_some(values + i, n - i, NAN) - centre) * scale;
        v = vec_select(is_present(v), v, (vec){0});
        sum += v;
        squares += v * v;
    }
    return (deviation_sums){vec_sum(sum), vec_sum(squares)};
}

static void exp_in_place(double *values, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        vec_store_some(values + i, n - i, vec_exp(vec_load_some(values + i, n - i, 0)));
}

static void log_in_place(double *values, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        vec_store_some(values + i, n - i, vec_log(vec_load_some(values + i, n - i, 1)));
}

SIMD_TABLE(kernel_table, kernels) = {
    .dot = dot,
    .weighted_squares = weighted_squares,
    .multiply = multiply,
    .add_scaled = add_scaled,
    .add_columns = add_columns,
    .dot_columns = dot_columns,
    .gather = gather,
    .summarize = summarize,
    .any_outside = any_outside,
    .deviations = deviations,
    .exp = exp_in_place,
    .log = log_in_place,
};
