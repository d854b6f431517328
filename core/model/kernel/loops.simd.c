#include "core/model/kernel/loops.h"

#include "core/math/vec.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* A tile of TILE_ROWS queries by TILE_VECS vectors of targets fills the registers. */
enum { TILE_ROWS = 6, TILE_VECS = 2, PANEL_VECS = PANEL / LANES };

/* Copied out of the request, so that stores cannot be taken to change it. */
typedef struct {
    size_t width;
    const double *queries[TILE_ROWS];
    double *rows[TILE_ROWS];
    bool adds;
} tile_rows;

INLINE void multiply_tile(const tile_rows *t, const double *targets, size_t at, size_t rows, size_t vecs,
                          bool by_differences) {
    vec sums[TILE_ROWS][PANEL_VECS];
    UNROLLED
        for (size_t i = 0; i < rows * vecs; i++) {
            sums[i / vecs][i % vecs] = (vec){0};
        }
    for (size_t j = 0; j < t->width; j++) {
        UNROLLED
            for (size_t i = 0; i < rows * vecs; i++) {
                double query = t->queries[i / vecs][j];
                vec target = vec_load(targets + j * PANEL + i % vecs * LANES), gap = target - query;
                sums[i / vecs][i % vecs] += by_differences ? gap * gap : target * query;
            }
    }
    UNROLLED
        for (size_t i = 0; i < rows * vecs; i++) {
            double *out = t->rows[i / vecs] + at + i % vecs * LANES;
            if (t->adds)
                sums[i / vecs][i % vecs] += vec_load(out);
            vec_store(out, sums[i / vecs][i % vecs]);
        }
}

INLINE void multiply(const kernel_request *r, size_t first_query, size_t rows, bool by_differences) {
    tile_rows t = {.width = r->targets->width, .adds = r->queries->sparse.starts != NULL};
    for (size_t q = 0; q < rows; q++) {
        t.queries[q] = r->queries->dense + r->ids[first_query + q] * t.width;
        t.rows[q] = r->rows[first_query + q];
    }
    const double *panels = r->targets->panels + r->first * t.width;
    size_t vecs = rows == 1 ? PANEL_VECS : TILE_VECS, count = round_up(r->count, PANEL);
    for (size_t at = 0; at < count; at += vecs * LANES)
        multiply_tile(&t, panels + at / PANEL * PANEL * t.width + at % PANEL, at, rows, vecs, by_differences);
}

/* 2^x for x up to about 0, within 1e-15. It is here because a library call for each vector would cost more
 * than the products. The polynomial interpolates (2^f - 1) / f at the Chebyshev points of [-1/2, 1/2],
 * and is summed as a tree (Estrin's scheme) so that few steps wait for others. Results below
 * 2^-500 are zero, since denormal numbers are slow, and NaN counts as far away. */
INLINE vec power_of_two(vec x) {
    static const double c[] = {1,
                               0.6931471805599464,
                               0.24022650695910186,
                               0.055504108664601044,
                               0.00961812910754204,
                               0.0013333558212920594,
                               0.00015403530564324087,
                               1.5252664252329843e-05,
                               1.3215364560892335e-06,
                               1.0207768355030567e-07,
                               7.088237907737494e-09};
    const double rounder = 0x1.8p52; /* leaves the nearest whole number in the low bits */
    typedef uint64_t vec_bits __attribute__((vector_size(VEC_BYTES)));
    vec whole = x + rounder, f = x - (whole - rounder), f2 = f * f, f4 = f2 * f2;
    vec low = (c[0] + c[1] * f) + f2 * (c[2] + c[3] * f), middle = (c[4] + c[5] * f) + f2 * (c[6] + c[7] * f);
    vec power = low + f4 * (middle + f4 * ((c[8] + c[9] * f) + f2 * c[10]));
    return (vec)(((vec_bits)power + ((vec_bits)whole << 52)) & (vec_bits)(x > -500));
}

static void finish_rbf(const kernel_request *r, size_t q) {
    double scale = -M_LOG2E * r->kernel->gamma, factor = (r->kernel->by_differences ? 1 : -2) * scale;
    double own = r->queries->norms[r->ids[q]], *row = r->rows[q];
    const double *norms = r->targets->norms + r->first;
    size_t count = round_up(r->count, PANEL);
    for (size_t at = 0; at < count; at += LANES)
        vec_store(row + at, power_of_two(scale * (vec_load(norms + at) + own) + factor * vec_load(row + at)));
}

static void finish_sigmoid(kernel_function k, double *row, size_t count) {
    for (size_t at = 0; at < round_up(count, PANEL); at += LANES) {
        vec argument = k.gamma * vec_load(row + at) + k.coef0;
        vec odds = power_of_two(-2 * M_LOG2E * vec_abs(argument)), size = (1 - odds) / (1 + odds);
        vec_store(row + at, vec_select(argument < 0, -size, size));
    }
}

static void finish_poly(kernel_function k, double *row, size_t count) {
    for (size_t at = 0; at < count; at += PANEL) {
        vec base[PANEL_VECS], power[PANEL_VECS];
        UNROLLED
            for (size_t v = 0; v < PANEL_VECS; v++) {
                base[v] = k.gamma * vec_load(row + at + v * LANES) + k.coef0;
                power[v] = k.degree & 1 ? base[v] : vec_all(1);
            }
        for (size_t left = k.degree / 2; left; left /= 2) {
            UNROLLED
                for (size_t v = 0; v < PANEL_VECS; v++) {
                    base[v] *= base[v];
                    if (left & 1)
                        power[v] *= base[v];
                }
        }
        UNROLLED
            for (size_t v = 0; v < PANEL_VECS; v++) {
                vec_store(row + at + v * LANES, power[v]);
            }
    }
}

INLINE size_t multiply_some(const kernel_request *r, size_t first_query, bool by_differences) {
    size_t left = r->query_count - first_query;
    if (left >= TILE_ROWS) {
        multiply(r, first_query, TILE_ROWS, by_differences);
        return TILE_ROWS;
    }
    if (left >= TILE_ROWS / 2) {
        multiply(r, first_query, TILE_ROWS / 2, by_differences);
        return TILE_ROWS / 2;
    }
    multiply(r, first_query, 1, by_differences);
    return 1;
}

static void evaluate(const kernel_request *r) {
    const kernel_function *k = r->kernel;
    for (size_t q = 0; q < r->query_count;) {
        size_t end = q + (k->by_differences ? multiply_some(r, q, true) : multiply_some(r, q, false));
        for (; q < end; q++) {
            if (k->kind == KERNEL_RBF)
                finish_rbf(r, q);
            else if (k->kind == KERNEL_POLY)
                finish_poly(*k, r->rows[q], r->count);
            else if (k->kind == KERNEL_SIGMOID)
                finish_sigmoid(*k, r->rows[q], r->count);
        }
    }
}

static void combine(double *out, size_t outputs, const double *values, const double *weights, size_t count) {
    enum { VECS = COMBINE_STEP / LANES, WAYS = 4 };
    for (size_t k = 0; k < outputs; k += COMBINE_STEP) {
        vec sums[WAYS][VECS] = {0};
        size_t i = 0;
        for (; i + WAYS <= count; i += WAYS)
            for (size_t way = 0; way < WAYS; way++)
                for (size_t v = 0; v < VECS; v++)
                    sums[way][v] += values[i + way] * vec_load(weights + (i + way) * outputs + k + v * LANES);
        for (; i < count; i++)
            for (size_t v = 0; v < VECS; v++)
                sums[0][v] += values[i] * vec_load(weights + i * outputs + k + v * LANES);
        for (size_t v = 0; v < VECS; v++)
            vec_store(out + k + v * LANES,
                      vec_load(out + k + v * LANES) + (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]));
    }
}

SIMD_TABLE(kernel_loop_table, kernel_loops) = {.evaluate = evaluate, .combine = combine};
