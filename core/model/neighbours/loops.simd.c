#include "core/model/neighbours/loops.h"

#include "core/math/vec.h"

typedef int32_t float_mask __attribute__((vector_size(VEC_BYTES)));

enum {
    TILE_VECTORS = 2,
    TILE_QUERIES = VEC_BYTES == 64 ? 8 : 4, /* so that a tile's sums fill half of the registers */
};

static inline vec rough_terms(vec gaps, bool manhattan) {
    if (manhattan)
        return vec_abs(gaps);
    return gaps * gaps;
}

static inline floats add_term(floats sum, floats x, float q, bool manhattan) {
    if (manhattan)
        return sum + (floats)((float_mask)(x - q) & INT32_MAX);
    return sum + x * q;
}

static void box_distances(const query_group *g, const double *box, double out[static GROUP_QUERIES]) {
    for (size_t q = 0; q < g->count; q += LANES) {
        vec sum = {0};
        for (size_t j = 0; j < g->width; j++) {
            vec value = vec_load(g->exact + j * GROUP_QUERIES + q);
            vec gap = vec_max(vec_max(box[j] - value, value - box[g->width + j]), (vec){0});
            sum += rough_terms(gap, g->manhattan);
        }
        vec_store(out + q, sum);
    }
}

/* A bit for each lane that is not above the limit. NaN is not. */
static inline uint32_t lanes_within(floats values, float limit) {
    floats limits = limit - (floats){0};
#if VEC_BYTES == 64
    return _mm512_cmp_ps_mask(values, limits, _CMP_NGT_UQ);
#elif VEC_BYTES == 32
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(values, limits, _CMP_NGT_UQ));
#else
    float_mask bits = ~(values > limits) & (float_mask){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

/* The squared distance is |x|^2 - 2 x.q + |q|^2, and `rounded` holds -2q. */
__attribute__((always_inline)) static inline uint32_t screen_tile(const query_group *g, const float *panel,
                                                                  size_t point, size_t query, size_t queries,
                                                                  bool manhattan, uint32_t *out) {
    floats sums[TILE_QUERIES][TILE_VECTORS];
    const floats *x = (const floats *)(panel + point);
    const float *q = g->rounded + query;
#pragma GCC unroll 8
    for (size_t i = 0; i < queries; i++)
#pragma GCC unroll 2
        for (size_t v = 0; v < TILE_VECTORS; v++)
            sums[i][v] = x[v] * (manhattan ? g->size_kept - 1 : g->size_kept);
    for (size_t j = g->width; j > 0; j--) {
        x += PANEL_POINTS / FLOAT_LANES;
        q += GROUP_QUERIES;
#pragma GCC unroll 8
        for (size_t i = 0; i < queries; i++)
#pragma GCC unroll 2
            for (size_t v = 0; v < TILE_VECTORS; v++)
                sums[i][v] = add_term(sums[i][v], x[v], q[i], manhattan);
    }
    uint32_t any = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < queries; i++) {
        uint32_t bits = lanes_within(sums[i][0], g->limits[query + i]) |
                        lanes_within(sums[i][1], g->limits[query + i]) << FLOAT_LANES;
        out[query + i] = (point ? out[query + i] : 0) | bits << point;
        any |= bits;
    }
    return any;
}

__attribute__((always_inline)) static inline bool
screen_panel(const query_group *g, const float *panel, size_t queries, bool manhattan, uint32_t *out) {
    uint32_t any = 0;
    for (size_t query = 0; query < g->count; query += queries)
        for (size_t point = 0; point < PANEL_POINTS; point += (size_t)TILE_VECTORS * FLOAT_LANES)
            any |= screen_tile(g, panel, point, query, queries, manhattan, out);
    return any;
}

static bool screen(const query_group *g, const float *panel, uint32_t out[static GROUP_QUERIES]) {
    if (g->count == 1)
        return g->manhattan ? screen_panel(g, panel, 1, true, out) : screen_panel(g, panel, 1, false, out);
    return g->manhattan ? screen_panel(g, panel, TILE_QUERIES, true, out)
                        : screen_panel(g, panel, TILE_QUERIES, false, out);
}

static double distance(const double *a, const double *b, size_t width, bool manhattan) {
    double sum = 0;
    size_t j = 0;
    if (width >= LANES) {
        vec sums = {0};
        for (; j + LANES <= width; j += LANES)
            sums += rough_terms(vec_load(a + j) - vec_load(b + j), manhattan);
        sum = vec_sum(sums);
    }
    for (; j < width; j++)
        sum += manhattan ? __builtin_fabs(a[j] - b[j]) : (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

SIMD_TABLE(neighbour_loop_table,
           neighbour_loops) = {.box_distances = box_distances, .screen = screen, .distance = distance};
