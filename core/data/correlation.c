/* Every sum that the pairs need is a matrix product. With Z the standardised columns, gaps set to 0, and M
 * the 0/1 presence of the columns that have gaps, Z'Z gives the cross products, and [Z, Z^2, M]'M gives each
 * column's sum, squares and count over the rows that another has. */
#include "core/data/correlation.h"

#include <cblas.h>
#include <float.h>

#include "core/base/pool.h"
#include "core/data/profile.h"
#include "core/math/block_sums.h"
#include "core/math/kernels.h"

typedef struct {
    const table *table;
    moments *moments;
    uint32_t *mask_of;     /* for each column, its place in M or NOT_FOUND */
    size_t masks, stacked; /* the widths of M and of the block that is multiplied */
    size_t block_rows;
    double *sums; /* Z'Z, and then the products with M */
    double *out;
} correlating;

static status find_moments(ctx *cx, void *argument, size_t j) {
    const correlating *w = argument;
    w->moments[j] = moments_of(w->table->columns[j].values, w->table->rows);
    return OK;
}

static void fill_block(const correlating *w, row_set rows, double *block) {
    size_t count = w->table->count, stride = w->block_rows;
    for (size_t j = 0; j < count; j++) {
        const double *values = w->table->columns[j].values;
        moments m = w->moments[j];
        double *z = block + j * stride, *spare = block + w->stacked * stride, centre = m.count ? m.mean : 0;
        rows_gather(rows, values, centre, centre, spare);
        memset(z, 0, rows.count * sizeof *z);
        if (m.deviation >= DBL_MIN)
            kernels()->add_scaled(z, 1 / m.deviation, spare, rows.count);
        if (w->masks)
            kernels()->multiply(z + count * stride, z, z, rows.count);
        for (size_t i = 0; w->mask_of[j] != NOT_FOUND && i < rows.count; i++)
            block[(2 * count + w->mask_of[j]) * stride + i] = !isnan(values[rows.first + i]);
    }
}

static status add_block(ctx *cx, const void *argument, size_t index, double *block, double *sums) {
    const correlating *w = argument;
    size_t count = w->table->count;
    int stride = (int)w->block_rows;
    row_set rows = rows_slice(rows_all(w->table->rows), index * w->block_rows, w->block_rows);
    fill_block(w, rows, block);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)count, (int)rows.count, 1, block, stride, 1, sums,
                (int)count);
    if (w->masks)
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)w->stacked, (int)w->masks, (int)rows.count,
                    1, block, stride, block + 2 * count * w->block_rows, stride, 1, sums + count * count,
                    (int)w->stacked);
    return OK;
}

/* Of a standardised column, over the rows that another has. */
typedef struct {
    double count, sum, squares;
} overlap;

static overlap overlap_of(const correlating *w, size_t j, size_t other) {
    size_t count = w->table->count;
    if (w->mask_of[other] == NOT_FOUND)
        return (overlap){(double)w->moments[j].count, 0, w->sums[j * count + j]};
    const double *products = w->sums + count * count + w->mask_of[other] * w->stacked;
    double rows =
        w->mask_of[j] == NOT_FOUND ? (double)w->moments[other].count : products[2 * count + w->mask_of[j]];
    return (overlap){rows, products[j], products[count + j]};
}

/* From the pair's own rows, for when their spread is lost in the rounding of the shared sums. */
static status correlate_pair(ctx *cx, const double *first, const double *second, size_t rows, double *out) {
    SCRATCH(tmp, cx);
    TRY(ctx_poll(cx));
    double *x = TRY_RAW(cx, tmp, double, rows), *y = TRY_RAW(cx, tmp, double, rows), sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        x[count] = first[i];
        y[count] = second[i];
        count += !isnan(first[i]) & !isnan(second[i]);
    }
    moments of_x = moments_of(x, count), of_y = moments_of(y, count);
    for (size_t i = 0; i < count; i++)
        sum += (x[i] - of_x.mean) / of_x.deviation * ((y[i] - of_y.mean) / of_y.deviation);
    *out = of_x.deviation > 0 && of_y.deviation > 0 ? sum / (double)count : NAN;
    return OK;
}

static status finish_pair(ctx *cx, const correlating *w, size_t i, size_t j, double *r) {
    static const double LEAST_SPREAD = 1e-5;
    overlap x = overlap_of(w, i, j), y = overlap_of(w, j, i);
    *r = NAN;
    if (x.count < 2 || !(w->moments[i].deviation > 0 && w->moments[j].deviation > 0))
        return OK;
    double x_spread = x.squares - x.sum * x.sum / x.count, y_spread = y.squares - y.sum * y.sum / y.count;
    if (x_spread > LEAST_SPREAD * x.squares && y_spread > LEAST_SPREAD * y.squares)
        *r = (w->sums[j * w->table->count + i] - x.sum * y.sum / x.count) / sqrt(x_spread * y_spread);
    else
        TRY(correlate_pair(cx, w->table->columns[i].values, w->table->columns[j].values, w->table->rows, r));
    *r = isnan(*r) ? NAN : i == j ? 1 : fmin(fmax(*r, -1), 1);
    return OK;
}

static status finish_column(ctx *cx, void *argument, size_t j) {
    const correlating *w = argument;
    size_t count = w->table->count;
    for (size_t i = 0; i <= j; i++) {
        TRY(finish_pair(cx, w, i, j, &w->out[j * count + i]));
        w->out[i * count + j] = w->out[j * count + i];
    }
    return OK;
}

status correlate_columns(ctx *cx, const table *t, double *out) {
    enum { MOST_PARTS = 16 };
    SCRATCH(tmp, cx);
    correlating w = {t, TRY_RAW(cx, tmp, moments, t->count),
                                TRY_RAW(cx, tmp, uint32_t, t->count), .out = out};
    if (t->count == 0)
        return OK;
    TRY(parallel_for(cx, t->count, find_moments, &w));
    for (size_t j = 0; j < t->count; j++)
        w.mask_of[j] = w.moments[j].count < t->rows ? (uint32_t)w.masks++ : NOT_FOUND;
    w.stacked = w.masks ? 2 * t->count + w.masks : t->count;
    size_t sum_count = t->count * t->count + w.stacked * w.masks;
    w.block_rows = (clamp_size(4096 / (w.stacked + 1), 32, 128) | 1) * 8;
    /* The parts' sums stay small beside the table. */
    size_t parts = clamp_size(t->rows * t->count / (4 * MAX(sum_count, 16384)), 1, MOST_PARTS);
    w.sums = TRY_RAW(cx, tmp, double, sum_count);
    block_sum job = {divide_up(t->rows, w.block_rows),
                     parts,
                     sum_count,
                     .scratch_size = (w.stacked + 1) * w.block_rows,
                     add_block,
                     &w};
    TRY(sum_blocks(cx, &job, w.sums));
    return parallel_for(cx, t->count, finish_column, &w);
}
