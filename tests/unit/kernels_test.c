/* Each build of the vector kernels against plain loops, at every short length and an odd offset. */
#include "core/math/kernels.h"
#include "core/math/sort.h"
#include "tests/support/fitting.h"

enum { LONGEST = 70, COLUMNS = 7 };

static double *draws(rng *r, size_t count) {
    double *values = NEW(double, count + 1) + 1;
    for (size_t i = 0; i < count; i++)
        values[i] = normal_draw(r);
    return values;
}

static size_t check_pairs(rng *r, size_t n) {
    double *a = draws(r, n), *b = draws(r, n), *product = draws(r, n), *round_trip = draws(r, n), dot = 0,
           squares = 0;
    size_t wrong = 0;
    kernels()->multiply(product, a, b, n);
    kernels()->add_scaled(product, 3, a, n);
    kernels()->exp(copy_bytes(round_trip, a, n * sizeof *a), n);
    for (size_t i = 0; i < n; i++) {
        dot += a[i] * b[i];
        squares += b[i] * a[i] * a[i];
        wrong +=
            !is_close(product[i], a[i] * b[i] + 3 * a[i], 1e-14) + !is_close(round_trip[i], exp(a[i]), 1e-14);
    }
    kernels()->log(round_trip, n);
    for (size_t i = 0; i < n; i++)
        wrong += !is_close(round_trip[i], a[i], 1e-14);
    return wrong + !is_close(kernels()->dot(a, b, n), dot, 1e-12) +
           !is_close(kernels()->weighted_squares(a, b, n), squares, 1e-12);
}

static size_t check_columns(rng *r, size_t n) {
    const double *columns[COLUMNS], *weights = draws(r, COLUMNS), *values = draws(r, n);
    for (size_t j = 0; j < COLUMNS; j++)
        columns[j] = draws(r, n);
    double *sums = NEW(double, n), dots[COLUMNS] = {0};
    kernels()->add_columns(sums, columns, weights, COLUMNS, n);
    kernels()->dot_columns(dots, columns, COLUMNS, values, n);
    size_t wrong = 0;
    for (size_t j = 0; j < COLUMNS; j++) {
        for (size_t i = 0; i < n; i++) {
            sums[i] -= weights[j] * columns[j][i];
            dots[j] -= columns[j][i] * values[i];
        }
        wrong += !is_close(dots[j], 0, 1e-12);
    }
    for (size_t i = 0; i < n; i++)
        wrong += !is_close(sums[i], 0, 1e-12);
    return wrong;
}

static size_t check_gaps(rng *r, size_t n, bool indexed) {
    double *values = draws(r, n), *out = draws(r, n), sum = 0, least = INFINITY;
    uint32_t *index = indexed ? NEW(uint32_t, n) : NULL;
    for (size_t i = 0; i < n; i++) {
        values[i] = i % 5 == 3 ? NAN : values[i];
        if (index)
            index[i] = (uint32_t)rng_below(r, n);
    }
    kernels()->gather(out, values, index, n, 9, 1);
    size_t wrong = 0, present = 0;
    for (size_t i = 0; i < n; i++) {
        double value = values[index ? index[i] : i];
        wrong += out[i] != (isnan(value) ? 9 : value) - 1;
        present += !isnan(value);
        sum += isnan(value) ? 0 : value;
        least = fmin(least, value);
    }
    value_summary summary = kernels()->summarize(values, index, n);
    if (!index && present)
        wrong += kernels()->any_outside(values, n, least, summary.max) +
                 !kernels()->any_outside(values, n, nextafter(least, INFINITY), INFINITY) +
                 !kernels()->any_outside(values, n, -INFINITY, nextafter(summary.max, -INFINITY));
    return wrong + (summary.count != present) + !is_close(summary.sum, sum, 1e-12) +
           (present && summary.min != least);
}

LOOP_TEST(kernels_match_plain_loops, SIMD_AVX512 + 1) {
    simd_in_use = MIN((simd_level)_i, simd_supported());
    rng r = {3};
    for (size_t n = 0; n <= LONGEST; n++)
        ck_assert_msg(check_pairs(&r, n) + check_columns(&r, n) + check_gaps(&r, n, false) +
                              check_gaps(&r, n, true) ==
                          0,
                      "length %zu", n);
}

TEST(sorting_is_ascending_and_stable) {
    rng r = {5};
    for (size_t n = 0; n < 300000; n = 3 * n + 1) {
        double *given = draws(&r, n), *values = NEW(double, n);
        uint32_t *order = NEW(uint32_t, n);
        for (uint32_t i = 0; i < n; i++) {
            values[i] = given[i] = i % 2 ? round(3 * given[i]) + 0.5 : given[i] * 1e9;
            order[i] = i;
        }
        MUST(sort_reals(test_cx, values, order, n));
        size_t wrong = 0;
        for (size_t i = 0; i < n; i++)
            wrong += values[i] != given[order[i]] ||
                     (i && (values[i - 1] > values[i] ||
                            (values[i - 1] == values[i] && order[i - 1] >= order[i])));
        ck_assert_uint_eq(wrong, 0);
    }
}

TEST(quantiles_interpolate) {
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 0.5), 5, 0);
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 0.25), 2.5, 0);
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 1), 10, 0);
}
