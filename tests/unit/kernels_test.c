/* Each build of the vector kernels against plain loops, at every short length and an odd offset. */
#include "core/math/kernels.h"
#include "core/math/linalg.h"
#include "core/math/qr.h"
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

TEST(many_searches_find_what_a_count_does) {
    enum { LIMITS = 21 };
    rng r = {6};
    size_t wrong = 0;
    for (size_t n = 0; n < 70; n++) {
        double *values = draws(&r, n), *limits = draws(&r, LIMITS);
        uint32_t found[LIMITS];
        MUST(sort_reals(test_cx, values, NULL, n));
        limits[0] = NAN;
        limits[1] = n ? values[n / 2] : 0;
        count_below_each(values, n, limits, LIMITS, found);
        for (size_t k = 0; k < LIMITS; k++) {
            for (size_t i = 0; i < n; i++)
                found[k] -= values[i] < limits[k];
            wrong += found[k] != 0;
        }
    }
    ck_assert_uint_eq(wrong, 0);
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

/* Columns of the product of two random matrices, so that `rank` of them are independent. */
static double *matrix_of_rank(size_t rows, size_t columns, size_t rank) {
    rng r = {7};
    double *left = draws(&r, rows * rank), *right = draws(&r, rank * columns);
    double *matrix = NEW(double, rows * columns);
    for (size_t j = 0; j < columns; j++)
        for (size_t k = 0; k < rank; k++)
            kernels()->add_scaled(matrix + j * rows, right[j * rank + k], left + k * rows, rows);
    return matrix;
}

TEST(pivoted_factorisations_find_the_rank_and_can_be_cancelled) {
    enum { SIZE = 150, RANK = 100 };
    double *x = matrix_of_rank(SIZE, SIZE, RANK), *gram = NEW(double, SIZE * SIZE), norms[SIZE],
                                                              solution[SIZE];
    for (size_t j = 0; j < SIZE; j++) {
        for (size_t i = 0; i <= j; i++)
            gram[j * SIZE + i] = kernels()->dot(x + i * SIZE, x + j * SIZE, SIZE);
        norms[j] = sqrt(gram[j * (SIZE + 1)]);
    }
    control stop = {0};
    test_cx->control = &stop;
    for (status expected = OK;; expected = E_CANCELLED, stop.cancelled = true) {
        size_t rank, bytes = sizeof(double[SIZE][SIZE]);
        pivoted_cholesky c = {SIZE, SIZE, memcpy(test_allocate(bytes), gram, bytes), NEW(uint32_t, SIZE)};
        least_squares_system s = {SIZE,
                                  SIZE,
                                  memcpy(test_allocate(bytes), x, bytes),
                                  memcpy(NEW(double, SIZE), x, sizeof norms), norms, NEW(double, SIZE)};
        ck_assert_int_eq(cholesky_factor_pivoted(test_cx, &c, 1e-6), expected);
        ck_assert_int_eq(solve_least_norm(test_cx, &s, solution, &rank), expected);
        if (expected != OK)
            break;
        ck_assert(c.rank == RANK && rank == RANK);
        /* The target is column 0, so the shortest solution is the projection of (1, 0, 0...). */
        ASSERT_CLOSE(kernels()->dot(solution, solution, SIZE), solution[0], 1e-10);
        ck_assert(solution[0] > 0.1 && solution[0] < 0.99);
    }
}

TEST(quantiles_interpolate) {
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 0.5), 5, 0);
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 0.25), 2.5, 0);
    ASSERT_CLOSE(quantile_of((double[]){7, 1, 3, 10}, 4, 1), 10, 0);
}
