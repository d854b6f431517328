#include "core/estimators/linear/solvers/linear_data.h"

#include <cblas.h>

#include "core/base/pool.h"
#include "core/data/transpose.h"
#include "core/math/kernels.h"

/* About 256 KiB a block, an odd number of cache lines a column, and several blocks to share out. */
static size_t choose_block_rows(const linear_data *d) {
    size_t lines = clamp_size(4096 / d->dense, 8, 128);
    return (MIN(lines, MAX(8, d->rows / 64)) | 1) * 8;
}

/* Numbers the sparse columns that hold anything, after the dense ones. */
static status add_sparse_columns(ctx *cx, arena *keep, linear_data *d) {
    const design *x = &d->samples->x;
    SCRATCH(tmp, cx);
    TRY(design_compress(cx, x, false, keep, &d->sparse));
    uint32_t *column_of = TRY_NEW(cx, tmp, uint32_t, x->width), *indices = (uint32_t *)d->sparse.indices;
    size_t entries = sparse_entries(d);
    for (size_t at = 0; at < entries; at++)
        column_of[indices[at]] = 1;
    d->categories = TRY_RAW(cx, keep, column_range, x->count);
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        size_t first = d->size;
        for (uint32_t j = f->offset; j < f->offset + f->width; j++) {
            if (column_of[j]) {
                column_of[j] = (uint32_t)d->size;
                d->origin[d->size++] = j;
            }
        }
        if (f->kind == FEATURE_ONE_HOT && !f->partial)
            d->categories[d->category_count++] = (column_range){first, d->size - first};
    }
    for (size_t at = 0; at < entries; at++)
        indices[at] = column_of[indices[at]];
    d->sparse.width = d->size;
    return OK;
}

status linear_data_build(ctx *cx, const samples *s, intercept_rule intercept, arena *keep, linear_data *out) {
    *out = (linear_data){
        .samples = s, .intercept = intercept, .rows = s->x.rows.count, .dense = 1, .block_step = 1};
    out->numbers = TRY_NEW(cx, keep, const feature *, s->x.count + 1);
    out->shift = TRY_NEW(cx, keep, double, s->x.count + 1);
    out->origin = TRY_RAW(cx, keep, uint32_t, s->x.width + 1);
    out->origin[0] = 0;
    for (const feature *f = s->x.features; f < s->x.features + s->x.count; f++) {
        if (f->kind != FEATURE_NUMBER)
            continue;
        out->numbers[out->dense] = f;
        out->shift[out->dense] = has_free_intercept(out) ? f->mean : 0;
        out->origin[out->dense++] = f->offset;
    }
    out->size = out->dense;
    out->block_rows = choose_block_rows(out);
    return out->dense <= s->x.count ? add_sparse_columns(cx, keep, out) : OK;
}

void linear_data_column(const linear_data *d, size_t j, row_set rows, double *out) {
    for (size_t i = 0; j == 0 && i < rows.count; i++)
        out[i] = d->intercept.constant;
    if (j > 0)
        rows_gather(rows, d->numbers[j]->values, d->numbers[j]->fill, d->shift[j], out);
}

/* A short stretch of each column is over before the processor would think to read ahead. */
void linear_data_prefetch(const linear_data *d, size_t j, row_set rows) {
    enum { LONGEST_PREFETCHED = 1024, LINE = 8 };
    size_t low = row_at(rows, 0), high = row_at(rows, rows.count - 1);
    if (high - low >= MIN(LONGEST_PREFETCHED, LINE * rows.count))
        return;
    for (size_t row = low; row < high + LINE; row += LINE)
        __builtin_prefetch(d->numbers[j]->values + MIN(row, high));
}

void linear_data_gather(const linear_data *d, row_set rows, double *out, size_t stride) {
    enum { AHEAD = 2 };
    for (size_t j = 0; j < d->dense; j++) {
        if (j + AHEAD < d->dense)
            linear_data_prefetch(d, j + AHEAD, rows);
        linear_data_column(d, j, rows, out + j * stride);
    }
}

void linear_data_weighted_rows(const linear_data *d, const double *weights, const double *y, size_t first,
                               size_t count, double *out) {
    linear_data_gather(d, rows_slice(source_rows(d), first, count), out, count);
    memset(out + d->dense * count, 0, (d->size - d->dense) * count * sizeof *out);
    for (size_t i = 0; d->sparse.rows && i < count; i++)
        for (size_t at = d->sparse.starts[first + i]; at < d->sparse.starts[first + i + 1]; at++)
            out[d->sparse.indices[at] * count + i] = d->sparse.values[at];
    if (y)
        memcpy(out + d->size * count, y + first, count * sizeof *out);
    for (size_t i = 0; weights && i < count; i++)
        cblas_dscal((int)d->size + (y != NULL), sqrt(weights[first + i]), out + i, (int)count);
}

static status pack_blocks(ctx *cx, void *argument, size_t first, size_t end) {
    const linear_data *d = argument;
    for (; first < end; first += d->block_rows)
        linear_data_gather(d, rows_slice(source_rows(d), first, d->block_rows), d->packed + first * d->dense,
                           d->block_rows);
    return OK;
}

status linear_data_pack(ctx *cx, arena *keep, linear_data *d) {
    if (d->samples->x.is_copy && d->rows * d->dense * sizeof(double) > 8 * MIB)
        return OK;
    d->packed = TRY_RAW(cx, keep, double, size_product(round_up(d->rows, d->block_rows), d->dense));
    /* Each task takes a stretch of memory of its own, so that threads do not wait on one page fault. */
    size_t blocks = clamp_size(d->rows / d->block_rows / 8, divide_up(32768, d->dense * d->block_rows), 64);
    return parallel_ranges(cx, d->rows, blocks * d->block_rows, pack_blocks, d);
}

static status select_sparse(ctx *cx, const linear_data *d, const uint32_t *chosen, arena *keep,
                            linear_data *out) {
    SCRATCH(tmp, cx);
    uint32_t *column_of = TRY_NEW(cx, tmp, uint32_t, d->size);
    for (size_t j = out->dense; j < out->size; j++)
        column_of[chosen[j]] = (uint32_t)j;
    size_t *starts = TRY_RAW(cx, keep, size_t, d->rows + 1), kept = 0;
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, sparse_entries(d) + 1);
    double *values = TRY_RAW(cx, keep, double, sparse_entries(d) + 1);
    for (size_t i = 0; i < d->rows; i++) {
        starts[i] = kept;
        for (size_t at = d->sparse.starts[i], end = d->sparse.starts[i + 1]; at < end; at++) {
            uint32_t column = column_of[d->sparse.indices[at]];
            indices[kept] = column;
            values[kept] = d->sparse.values[at];
            kept += column != 0;
        }
    }
    starts[d->rows] = kept;
    out->sparse = (sparse_matrix){d->rows, out->size, starts, indices, values};
    return OK;
}

status linear_data_select(ctx *cx, const linear_data *d, const uint32_t *chosen, size_t count, arena *keep,
                          linear_data *out) {
    *out = *d;
    if (count == d->size)
        return OK;
    out->numbers = TRY_RAW(cx, keep, const feature *, count);
    out->shift = TRY_RAW(cx, keep, double, count);
    out->origin = TRY_RAW(cx, keep, uint32_t, count);
    out->size = count;
    out->dense = out->category_count = 0;
    out->packed = NULL;
    out->sparse = (sparse_matrix){0};
    for (size_t j = 0; j < count; j++) {
        out->origin[j] = d->origin[chosen[j]];
        if (chosen[j] < d->dense) {
            out->numbers[j] = d->numbers[chosen[j]];
            out->shift[out->dense++] = d->shift[chosen[j]];
        }
    }
    return out->dense < count ? select_sparse(cx, d, chosen, keep, out) : OK;
}

status linear_data_transpose(ctx *cx, const linear_data *d, arena *keep, sparse_matrix *out) {
    sparse_matrix all_columns = d->sparse;
    all_columns.width = d->size;
    TRY(sparse_transpose(cx, &all_columns, rows_all(d->sparse.rows), keep, out));
    out->width = d->rows;
    return OK;
}

void linear_data_export(const linear_data *d, const double *point, size_t outputs, size_t first_output,
                        linear_model *m) {
    for (size_t k = 0; k < outputs; k++) {
        double *coef = m->coef + (first_output + k) * m->width, intercept = d->intercept.constant * point[k];
        /* Adding zero turns -0 into 0. */
        for (size_t j = 1; j < d->size; j++)
            coef[d->origin[j]] = point[j * outputs + k] + 0.0;
        for (size_t j = 1; j < d->dense; j++)
            intercept -= d->shift[j] * point[j * outputs + k];
        m->intercept[first_output + k] = intercept + 0.0;
    }
}

double total_weight(const samples *s) {
    return s->weights ? kernels()->summarize(s->weights, NULL, s->x.rows.count).sum : (double)s->x.rows.count;
}
