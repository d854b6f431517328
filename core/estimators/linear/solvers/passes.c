#include "core/estimators/linear/solvers/passes.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/math/products.h"

enum { MOST_PARTS = 32, FEWEST_ENTRIES = 16384 };

void block_multiply(const linear_block *b, const double *coef, size_t outputs, double *scores) {
    const linear_data *d = b->data;
    if (d->sparse.rows)
        products()->sparse_combine(scores, &d->sparse, b->first, b->rows, coef, outputs);
    else
        memset(scores, 0, outputs * b->rows * sizeof *scores);
    if (outputs == 1)
        kernels()->add_columns(scores, b->columns, coef, d->dense, b->rows);
    else
        products()->combine(scores, b->rows, b->columns, d->dense, (weight_matrix){coef, outputs, outputs, 1},
                            b->rows);
}

void block_accumulate(const linear_block *b, const double *amounts, size_t outputs, double *sums) {
    const linear_data *d = b->data;
    if (outputs == 1)
        kernels()->dot_columns(sums, b->columns, d->dense, amounts, b->rows);
    else
        products()->cross(sums, outputs, (column_run){amounts, outputs, b->rows},
                          (column_run){b->columns[0], d->dense, d->block_rows}, b->rows, false);
    if (d->sparse.rows)
        products()->sparse_cross(sums, &d->sparse, b->first, b->rows, amounts, outputs);
}

void block_accumulate_squares(const linear_block *b, const double *amounts, size_t outputs, double *sums) {
    const sparse_matrix *m = &b->data->sparse;
    for (size_t j = 0; j < b->data->dense; j++)
        for (size_t k = 0; k < outputs; k++)
            sums[j * outputs + k] +=
                products()->triple_dot(b->columns[j], b->columns[j], amounts + k * b->rows, b->rows);
    for (size_t i = 0; m->rows && i < b->rows; i++) {
        for (size_t k = 0; k < outputs; k++) {
            double amount = amounts[k * b->rows + i];
            for (size_t at = m->starts[b->first + i], end = m->starts[b->first + i + 1]; at < end; at++)
                sums[m->indices[at] * outputs + k] += amount * m->values[at] * m->values[at];
        }
    }
}

/* Work cut into parts, each with sums of its own, which are then combined in order. */
typedef struct split_work {
    status (*run)(ctx *, const struct split_work *, size_t part, double *sums);
    const linear_data *data;
    const linear_pass *pass;
    size_t parts;
    double *sums, *later_sums; /* of the first part, and of the others */
} split_work;

static double *sums_of(const split_work *w, size_t part) {
    return part ? w->later_sums + (part - 1) * round_up(w->pass->sum_count, 16) : w->sums;
}

static status run_part(ctx *cx, void *argument, size_t part) {
    const split_work *w = argument;
    if (w->pass->sum_count)
        memset(sums_of(w, part), 0, w->pass->sum_count * sizeof(double));
    return w->run(cx, w, part, sums_of(w, part));
}

/* There are enough parts to share out, but their sums stay small beside the `work`. */
static status run_split(ctx *cx, split_work *w, size_t work, size_t blocks) {
    SCRATCH(tmp, cx);
    const linear_pass *pass = w->pass;
    size_t parts = MIN(MAX(2, work / (32 * MAX(pass->sum_count, 1))), work / FEWEST_ENTRIES);
    parts = clamp_size(MIN(parts, blocks), 1, MOST_PARTS);
    w->parts = (size_t)1 << (63 - __builtin_clzll(parts));
    w->later_sums = TRY_RAW(cx, tmp, double, (w->parts - 1) * round_up(pass->sum_count, 16));
    TRY(parallel_for(cx, w->parts, run_part, w));
    for (size_t part = 1; part < w->parts; part++) {
        if (pass->merge)
            TRY(pass->merge(cx, pass->argument, w->sums, sums_of(w, part)));
        else
            kernels()->add_scaled(w->sums, 1, sums_of(w, part), pass->sum_count);
    }
    return OK;
}

static size_t blocks_visited(const linear_data *d) {
    return divide_up(d->rows, d->block_rows * d->block_step);
}

static status visit_blocks(ctx *cx, const split_work *w, size_t part, double *sums) {
    const linear_data *d = w->data;
    SCRATCH(tmp, cx);
    double *dense = d->packed ? NULL : TRY_RAW(cx, tmp, double, d->dense * d->block_rows);
    linear_block block = {.data = d, .scratch = TRY_RAW(cx, tmp, double, w->pass->scratch_size)};
    block.columns = TRY_RAW(cx, tmp, const double *, d->dense);
    size_t blocks = blocks_visited(d);
    for (size_t i = blocks * part / w->parts; i < blocks * (part + 1) / w->parts; i++) {
        TRY(ctx_poll(cx));
        block.first = i * d->block_rows * d->block_step;
        block.rows = MIN(d->block_rows, d->rows - block.first);
        if (d->packed)
            dense = d->packed + block.first * d->dense;
        else
            linear_data_gather(d, rows_slice(source_rows(d), block.first, block.rows), dense, d->block_rows);
        for (size_t j = 0; j < d->dense; j++)
            block.columns[j] = dense + j * d->block_rows;
        TRY(w->pass->visit(cx, &block, w->pass->argument, sums));
    }
    return OK;
}

status linear_pass_run(ctx *cx, const linear_data *d, const linear_pass *pass, double *sums) {
    split_work w = {.run = visit_blocks, .data = d, .pass = pass, .sums = sums};
    size_t work = (d->rows * (d->dense + 4) + 2 * sparse_entries(d)) / d->block_step;
    return run_split(cx, &w, work, blocks_visited(d));
}

typedef struct {
    const double *coef;
    double *scores;
} multiplication;

static status multiply_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const multiplication *m = argument;
    block_multiply(b, m->coef, 1, m->scores + b->first);
    return OK;
}

status linear_multiply(ctx *cx, const linear_data *d, const double *coef, double *scores) {
    linear_pass pass = {.visit = multiply_block, .argument = &(multiplication){coef, scores}};
    return linear_pass_run(cx, d, &pass, NULL);
}

static status accumulate_block(ctx *cx, const linear_block *b, const void *amounts, double *sums) {
    block_accumulate(b, (const double *)amounts + b->first, 1, sums);
    return OK;
}

status linear_accumulate(ctx *cx, const linear_data *d, const double *amounts, double *sums) {
    linear_pass pass = {.visit = accumulate_block, .argument = amounts, .sum_count = d->size};
    return linear_pass_run(cx, d, &pass, sums);
}

double pass_cost(const linear_data *d, size_t outputs) {
    /* Short columns that have left the nearer caches are slow to read. */
    double reading = d->dense > 256 && d->rows * d->dense * sizeof(double) > 4 * MIB ? 1.8 : 0.8;
    double k = (double)outputs, dense = (double)d->rows * ((double)d->dense * (reading + 0.3 * k) + 12 * k);
    return (dense + (double)sparse_entries(d) * (4 + k)) / (double)d->block_step + 8 * k * (double)d->size;
}

double gram_row_cost(const linear_data *d, size_t columns) {
    double dense = (double)d->dense;
    double entries = columns > d->dense ? (double)sparse_entries(d) / (double)d->rows : 0;
    return dense * (dense / 12 + 4) + entries * (8 + dense / 2 + 2 * entries);
}

/* The rows that go into a Gram matrix, with the weight of each. */
typedef struct {
    gram_request request;
    row_set positions;
    const double *weights;
} gram_rows;

/* Systematic sampling: a heavy row stands for itself, and a light one for its share of the others. */
static status choose_rows(ctx *cx, const linear_data *d, arena *keep, gram_rows *g) {
    const double *all = g->request.weights;
    g->positions = rows_all(d->rows);
    if (!all)
        return OK;
    size_t sample = g->request.sample < d->rows ? g->request.sample : 0, count = 0;
    double unit = sample ? kernels()->summarize(all, NULL, d->rows).sum / (double)sample : 0, owed = unit / 2;
    size_t room = (sample ? MIN(d->rows, 2 * sample) : d->rows) + 1;
    uint32_t *chosen = TRY_RAW(cx, keep, uint32_t, room);
    double *weights = TRY_RAW(cx, keep, double, room);
    for (size_t i = 0; i < d->rows && count < room; i++) {
        owed += MIN(all[i], unit);
        if (owed >= unit && all[i] > 0) {
            owed -= unit;
            chosen[count] = (uint32_t)i;
            weights[count++] = MAX(all[i], unit);
        }
    }
    g->positions = (row_set){.index = chosen, .count = count};
    g->weights = weights;
    return OK;
}

/* `dense` holds the block's dense columns, each row already times `roots`. */
static void add_sparse_products(const linear_data *d, const gram_rows *g, row_set positions, column_run dense,
                                const double *roots, double *row_values, double *sums) {
    const sparse_matrix *m = &d->sparse;
    for (size_t i = 0; i < positions.count; i++) {
        size_t row = row_at(positions, i), start = m->starts[row], end = m->starts[row + 1];
        double root = g->weights ? roots[i] : 1;
        for (size_t j = 0; j < d->dense; j++)
            row_values[j] = dense.values[j * dense.stride + i] * root;
        for (size_t at = start; at < end; at++) {
            double *column = sums + m->indices[at] * d->size, amount = root * root * m->values[at];
            kernels()->add_scaled(column, m->values[at], row_values, d->dense);
            for (size_t earlier = start; earlier <= at; earlier++)
                column[m->indices[earlier]] += amount * m->values[earlier];
        }
        if (g->request.y)
            sparse_add_scaled(sums + d->size * d->size, root * root * g->request.y[row], m, row);
    }
}

enum { GRAM_BLOCK = 264 };

/* The sums are the Gram matrix and then the moments. `buffer` has room for y and one row too. */
static void add_gram_block(const linear_data *d, const gram_rows *g, size_t first, double *buffer,
                           double *sums) {
    row_set positions = rows_slice(g->positions, first, GRAM_BLOCK);
    size_t n = positions.count, columns = g->request.columns;
    uint32_t rows[GRAM_BLOCK];
    double roots[GRAM_BLOCK], *y = buffer + d->dense * GRAM_BLOCK;
    for (size_t i = 0; g->weights && i < n; i++) {
        rows[i] = (uint32_t)row_at(source_rows(d), row_at(positions, i));
        roots[i] = sqrt(g->weights[first + i]);
    }
    row_set table_rows =
        g->weights ? (row_set){.index = rows, .count = n} : rows_slice(source_rows(d), first, n);
    linear_data_gather(d, table_rows, buffer, GRAM_BLOCK);
    if (g->request.y)
        rows_gather(positions, g->request.y, 0, 0, y);
    for (size_t j = 0; g->weights && j < d->dense + (g->request.y != NULL); j++)
        kernels()->multiply(buffer + j * GRAM_BLOCK, buffer + j * GRAM_BLOCK, roots, n);
    column_run dense = {buffer, d->dense, GRAM_BLOCK};
    products()->cross(sums, columns, dense, dense, n, true);
    for (size_t j = 0; g->request.y && j < d->dense; j++)
        sums[columns * columns + j] += kernels()->dot(buffer + j * GRAM_BLOCK, y, n);
    if (columns > d->dense)
        add_sparse_products(d, g, positions, dense, roots, y + GRAM_BLOCK, sums);
}

static status add_gram_part(ctx *cx, const split_work *w, size_t part, double *sums) {
    const gram_rows *g = w->pass->argument;
    SCRATCH(tmp, cx);
    double *buffer = TRY_RAW(cx, tmp, double, (w->data->dense + 1) * (GRAM_BLOCK + 1));
    size_t blocks = divide_up(g->positions.count, GRAM_BLOCK);
    for (size_t i = blocks * part / w->parts; i < blocks * (part + 1) / w->parts; i++) {
        TRY(ctx_poll(cx));
        add_gram_block(w->data, g, i * GRAM_BLOCK, buffer, sums);
    }
    return OK;
}

status linear_gram(ctx *cx, const linear_data *d, gram_request request, double *gram) {
    SCRATCH(tmp, cx);
    gram_rows g = {.request = request};
    TRY(choose_rows(cx, d, tmp, &g));
    size_t square = request.columns * request.columns;
    linear_pass pass = {.argument = &g, .sum_count = square + (request.y ? request.columns : 0)};
    split_work w = {.run = add_gram_part, .data = d, .pass = &pass, .sums = gram};
    size_t blocks = divide_up(g.positions.count, GRAM_BLOCK);
    size_t work = (size_t)(gram_row_cost(d, request.columns) * (double)g.positions.count / 4);
    /* Large sums are kept few, for the sake of memory. */
    return run_split(cx, &w, work, MIN(blocks, MAX(2, MAX(MIB, d->rows * d->dense / 4) / square)));
}
