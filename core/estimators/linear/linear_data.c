#include "core/estimators/linear/linear_data.h"

#include <cblas.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"

status linear_data_build(ctx *cx, const samples *s, bool intercept, arena *keep, linear_data *out) {
    uint32_t *order = TRY_RAW(cx, keep, uint32_t, s->x.count);
    size_t numbers = 0;
    for (uint32_t j = 0; j < s->x.count; j++)
        if (s->x.features[j].kind == FEATURE_NUMBER)
            order[numbers++] = j;
    for (size_t j = 0, next = numbers; j < s->x.count; j++)
        if (s->x.features[j].kind != FEATURE_NUMBER)
            order[next++] = (uint32_t)j;
    *out = (linear_data){.samples = s,
                         .order = order,
                         .intercept = intercept,
                         .rows = s->x.rows.count,
                         .size = 1 + s->x.width,
                         .dense = 1 + numbers};
    TRY(design_select(cx, &s->x, order, s->x.count, keep, &out->x));
    out->shift = TRY_NEW(cx, keep, double, out->dense);
    for (size_t j = 0; intercept && j < numbers; j++)
        out->shift[j + 1] = out->x.features[j].mean;
    /* About 256 KiB a block, and an odd number of cache lines a column. */
    out->block_rows = (clamp_size(4096 / out->dense, 16, 128) | 1) * 8;
    return numbers < s->x.count ? design_compress(cx, &out->x, false, keep, &out->sparse) : OK;
}

void linear_data_export(const linear_data *d, const double *solution, size_t k, linear_model *m) {
    for (size_t j = 0; j < d->x.count; j++) {
        const feature *here = &d->x.features[j], *there = &d->samples->x.features[d->order[j]];
        memcpy(m->coef + k * m->width + there->offset, solution + 1 + here->offset,
               here->width * sizeof *solution);
    }
    m->intercept[k] = d->intercept ? solution[0] - kernels()->dot(d->shift, solution, d->dense) : 0;
}

static void fill_dense(const linear_data *d, size_t first, size_t count, double *out, size_t stride) {
    row_set rows = rows_slice(d->x.rows, first, count);
    for (size_t i = 0; i < count; i++)
        out[i] = d->intercept;
    for (size_t j = 1; j < d->dense; j++) {
        const feature *f = &d->x.features[j - 1];
        rows_gather(rows, f->values, f->fill, d->shift[j], out + j * stride);
    }
}

void linear_data_fill(const linear_data *d, size_t first, size_t count, double *out, size_t stride) {
    fill_dense(d, first, count, out, stride);
    design rest = design_slice(&d->x, first, count);
    rest.features += d->dense - 1;
    rest.count -= d->dense - 1;
    design_fill(&rest, out + stride, 1, stride);
}

void block_multiply(const linear_block *b, const double *coef, double *out) {
    const linear_data *d = b->data;
    for (size_t i = 0; i < b->rows; i++)
        out[i] = d->sparse.rows ? sparse_dot(&d->sparse, b->first + i, coef + 1) : 0;
    kernels()->add_columns(out, b->columns, coef, d->dense, b->rows);
}

void block_accumulate(const linear_block *b, const double *amounts, double *sums) {
    const linear_data *d = b->data;
    kernels()->dot_columns(sums, b->columns, d->dense, amounts, b->rows);
    for (size_t i = 0; d->sparse.rows && i < b->rows; i++)
        sparse_add_scaled(sums + 1, amounts[i], &d->sparse, b->first + i);
}

void block_accumulate_squares(const linear_block *b, const double *amounts, double *sums) {
    const sparse_matrix *sparse = &b->data->sparse;
    for (size_t j = 0; j < b->data->dense; j++)
        sums[j] += kernels()->weighted_squares(b->columns[j], amounts, b->rows);
    for (size_t i = 0; sparse->rows && i < b->rows; i++)
        for (size_t at = sparse->starts[b->first + i]; at < sparse->starts[b->first + i + 1]; at++)
            sums[1 + sparse->indices[at]] += amounts[i] * sparse->values[at] * sparse->values[at];
}

static void add_sparse_gram(const linear_block *b, size_t i, double weight, double *dense_row, double *gram,
                            size_t stride) {
    const sparse_matrix *sparse = &b->data->sparse;
    for (size_t j = 0; j < b->data->dense; j++)
        dense_row[j] = b->columns[j][i];
    size_t start = sparse->starts[b->first + i];
    for (size_t at = start; at < sparse->starts[b->first + i + 1]; at++) {
        double *column = gram + (1 + (size_t)sparse->indices[at]) * stride,
               amount = weight * sparse->values[at];
        kernels()->add_scaled(column, amount, dense_row, b->data->dense);
        for (size_t earlier = start; earlier <= at; earlier++)
            column[1 + sparse->indices[earlier]] += amount * sparse->values[earlier];
    }
}

void block_add_gram(const linear_block *b, size_t rows, const double *weights, double scale, double *spare,
                    double *gram, size_t gram_stride) {
    const linear_data *d = b->data;
    if (weights) {
        /* The first column holds the square roots until the others have used them. */
        for (size_t i = 0; i < rows; i++)
            spare[i] = sqrt(weights[i]);
        for (size_t j = d->dense; j-- > 0;)
            kernels()->multiply(spare + j * d->block_rows, spare, b->columns[j], rows);
    }
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)d->dense, (int)rows, scale,
                weights ? spare : b->columns[0], (int)d->block_rows, 1, gram, (int)gram_stride);
    for (size_t i = 0; d->sparse.rows && i < rows; i++)
        add_sparse_gram(b, i, weights ? scale * weights[i] : scale, spare, gram, gram_stride);
}

typedef struct {
    const linear_data *data;
    const linear_pass *pass;
    size_t parts;
    double *sums, *later_sums; /* of the first part, and of the others */
} pass_work;

static double *sums_of(const pass_work *w, size_t part) {
    return part ? w->later_sums + (part - 1) * round_up(w->pass->sum_count, 16) : w->sums;
}

static status run_part(ctx *cx, void *argument, size_t part) {
    const pass_work *w = argument;
    const linear_data *d = w->data;
    SCRATCH(tmp, cx);
    double *dense = TRY_RAW(cx, tmp, double, d->dense * d->block_rows), *sums = sums_of(w, part);
    linear_block block = {.data = d, .scratch = TRY_RAW(cx, tmp, double, w->pass->scratch_size)};
    block.columns = TRY_RAW(cx, tmp, const double *, d->dense);
    for (size_t j = 0; j < d->dense; j++)
        block.columns[j] = dense + j * d->block_rows;
    memset(sums, 0, w->pass->sum_count * sizeof *sums);
    size_t blocks = divide_up(d->rows, d->block_rows);
    for (size_t i = blocks * part / w->parts; i < blocks * (part + 1) / w->parts; i++) {
        TRY(ctx_poll(cx));
        block.first = i * d->block_rows;
        block.rows = MIN(d->block_rows, d->rows - block.first);
        fill_dense(d, block.first, block.rows, dense, d->block_rows);
        TRY(w->pass->visit(cx, &block, w->pass->argument, sums));
    }
    return OK;
}

/* Enough parts to share out, but their sums must stay small beside the data. */
static size_t count_parts(const linear_data *d, size_t sum_count) {
    enum { MOST_PARTS = 32, FEWEST_ENTRIES = 16384 };
    size_t entries = d->rows * d->dense + (d->sparse.rows ? 2 * d->sparse.starts[d->rows] : 0);
    size_t parts = MIN(MAX(2, entries / (8 * MAX(sum_count, 1))), entries / FEWEST_ENTRIES);
    parts = clamp_size(parts, 1, MIN(MOST_PARTS, divide_up(d->rows, d->block_rows)));
    return (size_t)1 << (63 - __builtin_clzll(parts));
}

status linear_pass_run(ctx *cx, const linear_data *d, const linear_pass *pass, double *sums) {
    SCRATCH(tmp, cx);
    pass_work w = {.data = d, .pass = pass, .parts = count_parts(d, pass->sum_count), .sums = sums};
    w.later_sums = TRY_RAW(cx, tmp, double, (w.parts - 1) * round_up(pass->sum_count, 16));
    TRY(parallel_for(cx, w.parts, run_part, &w));
    for (size_t part = 1; part < w.parts; part++) {
        if (pass->merge)
            TRY(pass->merge(cx, pass->argument, sums, sums_of(&w, part)));
        else
            kernels()->add_scaled(sums, 1, sums_of(&w, part), pass->sum_count);
    }
    return OK;
}
