#include "core/math/products.h"

#include <math.h>
#include <string.h>

#include "core/math/vec.h"

/* A tile's twelve sums and its four operands fill AVX2's registers. A panel stays in the L2 cache. */
enum { TALL = 3, WIDE = 4, PANEL = 32 * TALL };

#define UNROLLED _Pragma("GCC unroll 4") for
#define INLINED static inline __attribute__((always_inline))

INLINED void cross_step(vec sums[WIDE][TALL], const double *const *a, const double *const *b, size_t at,
                        size_t lanes) {
    vec left[TALL];
    UNROLLED(size_t i = 0; i < TALL; i++)
        left[i] = vec_load_some(a[i] + at, lanes, 0);
    UNROLLED(size_t j = 0; j < WIDE; j++) {
        vec right = vec_load_some(b[j] + at, lanes, 0);
        UNROLLED(size_t i = 0; i < TALL; i++)
            sums[j][i] += left[i] * right;
    }
}

/* Adds halves together, which takes fewer steps than adding lane by lane. */
INLINED double fold(vec v) {
    typedef double pair __attribute__((vector_size(16)));
    pair sum = {v[0], v[1]};
    UNROLLED(size_t lane = 2; lane < LANES; lane += 2)
        sum += (pair){v[lane], v[lane + 1]};
    return sum[0] + sum[1];
}

static void cross_tile(const double *const *a, const double *const *b, size_t n, double out[WIDE][TALL]) {
    vec sums[WIDE][TALL] = {0};
    size_t at = n % LANES;
    if (at)
        cross_step(sums, a, b, 0, at);
    for (; at < n; at += LANES)
        cross_step(sums, a, b, at, LANES);
    UNROLLED(size_t j = 0; j < WIDE; j++)
        UNROLLED(size_t i = 0; i < TALL; i++)
            out[j][i] = fold(sums[j][i]);
}

/* A tile that hangs over the edge repeats the last column. */
INLINED void point_at(const double **columns, size_t count, column_run run, size_t first) {
    for (size_t j = 0; j < count; j++)
        columns[j] = run.values + MIN(first + j, run.count - 1) * run.stride;
}

static void cross(double *out, size_t stride, column_run a, column_run b, size_t n, bool upper) {
    const double *left[TALL], *right[WIDE];
    double tile[WIDE][TALL];
    for (size_t panel = 0; panel < a.count; panel += PANEL) {
        for (size_t j = upper ? panel : 0; j < b.count; j += WIDE) {
            point_at(right, WIDE, b, j);
            size_t end = MIN(MIN(panel + PANEL, a.count), upper ? j + WIDE : SIZE_MAX);
            for (size_t i = panel; i < end; i += TALL) {
                point_at(left, TALL, a, i);
                cross_tile(left, right, n, tile);
                for (size_t y = 0; y < MIN(WIDE, b.count - j); y++)
                    for (size_t x = 0; x < TALL && i + x < MIN(end, upper ? j + y + 1 : SIZE_MAX); x++)
                        out[(j + y) * stride + i + x] += tile[y][x];
            }
        }
    }
}

/* By Cauchy and Schwarz, no sum of products of columns this long leaves 32 bits. */
static const double ROUNDED_LENGTH = 46000;

static double round_column(int16_t *restrict out, const double *restrict values, size_t n) {
    vec sum = {0}, peaks = {0};
    for (size_t i = 0; i < n; i += LANES) {
        vec v = vec_load_some(values + i, n - i, 0);
        sum += v * v;
        peaks = vec_max(vec_abs(v), peaks);
    }
    double squares = vec_sum(sum), scale = ROUNDED_LENGTH / sqrt(squares);
    for (size_t lane = 0; lane < LANES; lane++)
        scale = fmin(scale, INT16_MAX / peaks[lane]);
    size_t rounded = squares > 1e-280 && squares < 1e280 ? n : 0;
    for (size_t i = 0; i < rounded; i++)
        out[i] = (int16_t)(int32_t)(values[i] * scale + copysign(0.5, values[i]));
    memset(out + rounded, 0, (round_up(n, ROUNDED_STEP) - rounded) * sizeof *out);
    return rounded ? 1 / scale : squares == 0 ? 0 : NAN;
}

/* Compilers know this loop, and use the instructions that multiply and add pairs of short integers. */
INLINED void rounded_tile(rounded_columns c, size_t i, size_t j, size_t last, size_t n,
                          int32_t out[TALL][TALL]) {
    const int16_t *left[TALL], *right[TALL];
    int32_t sums[TALL][TALL] = {0};
    UNROLLED(size_t k = 0; k < TALL; k++) {
        left[k] = c.values + MIN(i + k, last) * c.stride;
        right[k] = c.values + MIN(j + k, last) * c.stride;
    }
    UNROLLED(size_t at = 0; at < round_up(n, ROUNDED_STEP); at++)
        UNROLLED(size_t y = 0; y < TALL; y++)
            UNROLLED(size_t x = 0; x < TALL; x++)
                sums[y][x] += left[x][at] * right[y][at];
    memcpy(out, sums, sizeof sums);
}

static void cross_rounded(double *out, size_t stride, rounded_columns c, size_t first, size_t end, size_t n) {
    int32_t tile[TALL][TALL];
    for (size_t i = 0; i < end; i += TALL) {
        for (size_t j = MAX(first, i); j < end; j += TALL) {
            UNROLLED(size_t y = 0; y < TALL; y++)
                __builtin_prefetch(out + MIN(j + y, end - 1) * stride + i + TALL - 1, 1);
            rounded_tile(c, i, j, end - 1, n, tile);
            UNROLLED(size_t y = 0; y < TALL; y++)
                UNROLLED(size_t x = 0; x < TALL; x++)
                    if (j + y < end && i + x <= j + y)
                        out[(j + y) * stride + i + x] += tile[y][x] * c.units[i + x] * c.units[j + y];
        }
    }
}

/* `height` vectors of rows from `at`, the last with `lanes` in use, for `width` outputs. */
INLINED void combine_tile(double *out, size_t stride, const double *const *columns, size_t count,
                          weight_matrix w, size_t at, size_t height, size_t lanes, size_t width) {
    vec sums[WIDE][TALL];
    UNROLLED(size_t k = 0; k < width; k++)
        UNROLLED(size_t i = 0; i < height; i++)
            sums[k][i] = vec_load_some(out + k * stride + at + i * LANES, lanes, 0);
    for (size_t j = 0; j < count; j++) {
        vec values[TALL];
        UNROLLED(size_t i = 0; i < height; i++)
            values[i] = vec_load_some(columns[j] + at + i * LANES, lanes, 0);
        UNROLLED(size_t k = 0; k < width; k++)
            UNROLLED(size_t i = 0; i < height; i++)
                sums[k][i] += values[i] * w.values[j * w.column_step + k * w.output_step];
    }
    UNROLLED(size_t k = 0; k < width; k++)
        UNROLLED(size_t i = 0; i < height; i++)
            vec_store_some(out + k * stride + at + i * LANES, lanes, sums[k][i]);
}

INLINED void combine_outputs(double *out, size_t stride, const double *const *columns, size_t count,
                             weight_matrix w, size_t n, size_t width) {
    size_t at = 0;
    for (; at + TALL * LANES <= n; at += TALL * LANES)
        combine_tile(out, stride, columns, count, w, at, TALL, LANES, width);
    for (; at < n; at += LANES)
        combine_tile(out, stride, columns, count, w, at, 1, n - at, width);
}

static void combine(double *out, size_t stride, const double *const *columns, size_t count, weight_matrix w,
                    size_t n) {
    enum { COLUMNS_AT_ONCE = 12 }; /* few enough to stay in the L1 cache from one output to the next */
    for (size_t j = 0; j < count; j += COLUMNS_AT_ONCE) {
        size_t some = MIN(COLUMNS_AT_ONCE, count - j);
        for (size_t k = 0, width; k < w.outputs; k += width) {
            weight_matrix part = w;
            part.values += j * w.column_step + k * w.output_step;
            width = w.outputs - k >= WIDE ? WIDE : 1;
            if (width == WIDE)
                combine_outputs(out + k * stride, stride, columns + j, some, part, n, WIDE);
            else
                combine_outputs(out + k * stride, stride, columns + j, some, part, n, 1);
        }
    }
}

/* Outputs go a vector at a time; the last vector overlaps the one before. */
static void sparse_combine(double *out, const sparse_matrix *m, size_t first, size_t n, const double *weights,
                           size_t outputs) {
    for (size_t i = 0; outputs == 1 && i < n; i++)
        out[i] = sparse_dot(m, first + i, weights);
    for (size_t i = 0; outputs > 1 && i < n; i++) {
        for (size_t k = 0; outputs < LANES && k < outputs; k++)
            out[k * n + i] = sparse_dot_strided(m, first + i, weights + k, outputs);
        for (size_t next = 0; outputs >= LANES && next < outputs; next += LANES) {
            size_t k = MIN(next, outputs - LANES);
            vec sum = {0};
            for (size_t at = m->starts[first + i]; at < m->starts[first + i + 1]; at++)
                sum += m->values[at] * vec_load(weights + m->indices[at] * outputs + k);
            for (size_t lane = 0; lane < LANES; lane++)
                out[(k + lane) * n + i] = sum[lane];
        }
    }
}

static void sparse_cross(double *out, const sparse_matrix *m, size_t first, size_t n, const double *amounts,
                         size_t outputs) {
    const uint32_t *indices = m->indices;
    const double *values = m->values;
    for (size_t i = 0; outputs == 1 && i < n; i++)
        if (amounts[i] != 0)
            sparse_add_scaled(out, amounts[i], m, first + i);
    for (size_t i = 0; outputs > 1 && i < n; i++) {
        size_t start = m->starts[first + i], end = m->starts[first + i + 1], k = 0;
        for (; k + LANES <= outputs; k += LANES) {
            vec amount = {0};
            for (size_t lane = 0; lane < LANES; lane++)
                amount[lane] = amounts[(k + lane) * n + i];
            for (size_t at = start; at < end; at++) {
                double *sums = out + indices[at] * outputs + k;
                vec_store(sums, vec_load(sums) + values[at] * amount);
            }
        }
        for (; k < outputs; k++) {
            double amount = amounts[k * n + i];
            for (size_t at = start; amount != 0 && at < end; at++)
                out[indices[at] * outputs + k] += values[at] * amount;
        }
    }
}

static double triple_dot(const double *a, const double *b, const double *c, size_t n) {
    vec sums[WIDE] = {0};
    size_t i = 0;
    for (; i + WIDE * LANES <= n; i += WIDE * LANES)
        UNROLLED(size_t k = 0; k < WIDE; k++)
            sums[k] +=
                vec_load(a + i + k * LANES) * vec_load(b + i + k * LANES) * vec_load(c + i + k * LANES);
    double sum = fold((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; i < n; i++)
        sum += a[i] * b[i] * c[i];
    return sum;
}

SIMD_TABLE(product_table, products) = {
    .cross = cross,
    .combine = combine,
    .sparse_combine = sparse_combine,
    .sparse_cross = sparse_cross,
    .round_column = round_column,
    .cross_rounded = cross_rounded,
    .triple_dot = triple_dot,
};
