/* The indexed, vectorised search against a plain one. */
#include "core/math/simd.h"
#include "core/model/neighbours/search.h"
#include "tests/support/fitting.h"

enum { K = 4, QUERIES = 21 };

static void list_rows(const void *argument, const neighbour *found, double *out) {
    for (size_t i = 0; i < K; i++)
        out[i] = found[i].row;
}

/* It orders points as their distance does. */
static double plain_distance(const point_cloud *points, size_t row, const double *query) {
    double total = 0;
    for (size_t j = 0; j < points->width; j++) {
        double gap = fabs(points->values[row * points->width + j] - query[j]);
        total = isinf(points->power) ? fmax(total, gap) : total + pow(gap, points->power);
    }
    return total;
}

static void assert_nearest(const point_cloud *points, const double *query, const double *found) {
    double *distances = NEW(double, points->count);
    for (size_t row = 0; row < points->count; row++)
        distances[row] = plain_distance(points, row, query);
    for (size_t i = 0; i < K; i++) {
        size_t best = 0;
        for (size_t row = 1; row < points->count; row++)
            best = distances[row] < distances[best] ? row : best;
        if (found[i] != (double)best)
            ck_abort_msg("power %g, width %zu: row %g, not %zu", points->power, points->width, found[i],
                         best);
        distances[best] = INFINITY;
    }
}

/* Spread out; on a grid, where most distances tie; or in two clumps that floats cannot see into. */
static double draw_value(rng *r, size_t kind, size_t row) {
    return kind == 0   ? rng_uniform(r)
           : kind == 1 ? (double)rng_below(r, 3) / 2
                       : (row % 2 ? 1 : -1) + 1e-8 * rng_uniform(r);
}

LOOP_TEST(the_nearest_rows_are_those_of_a_plain_search, 3) {
    static const double powers[] = {2, 1, INFINITY, 1.5, 4};
    static const size_t shapes[][2] = {{4, 1}, {333, 2}, {300, 9}, {530, 21}};
    rng r = {(uint64_t)_i};
    for (size_t trial = 0; trial < COUNT_OF(shapes) * (_i == 1 ? 3 : COUNT_OF(powers)); trial++) {
        const size_t *shape = shapes[trial % COUNT_OF(shapes)], width = shape[1];
        double *values = NEW(double, (shape[0] + QUERIES) * width), *queries = values + shape[0] * width;
        for (size_t i = 0; i < (shape[0] + QUERIES) * width; i++)
            values[i] = draw_value(&r, (size_t)_i, i / width);
        point_cloud points = {shape[0], width, values, powers[trial / COUNT_OF(shapes)]};
        point_index index;
        MUST(point_index_build(test_cx, &points, test_memory, &index));
        simd_in_use = (simd_level)(trial % (simd_supported() + 1));
        double found[QUERIES * K], alone[K];
        MUST(neighbours_find(
            test_cx, &(neighbour_search){&points, &index, queries, QUERIES, K, list_rows, NULL, found, K}));
        for (size_t q = 0; q < QUERIES; q++)
            assert_nearest(&points, queries + q * width, found + q * K);
        MUST(neighbours_find(test_cx,
                             &(neighbour_search){&points, &index, queries, 1, K, list_rows, NULL, alone, K}));
        ck_assert_mem_eq(alone, found, sizeof alone);
    }
}

TEST(a_weight_multiplies_a_vote_and_a_copy_takes_all) {
    const table *data = table_from_csv("a,w,y\n0,1,10\n1,3,20\n9,1,90\n"),
                *later = table_from_csv("a,b\n0,0\n0.25,0\n1e30,0\n");
    const char *request =
        "{'target':'y','weights':'w','split':{'test_size':0},'estimator':'KNeighborsRegressor',"
        "'params':{'n_neighbors':2,'weights':";
    ASSERT_CLOSE(outputs_for(fit(data, format("%s'uniform'}}", request)), later)[0], 17.5, 1e-12);
    const double *out = outputs_for(fit(data, format("%s'distance'}}", request)), later);
    ck_assert(out[0] == 10 && is_close(out[1], 15, 1e-12) && out[2] >= 10 && out[2] <= 90);
}
