#include "core/estimators/linear/solvers/passes.h"

#include "core/estimators/linear/solvers/rough_gram.h"
#include "core/math/block_sums.h"
#include "core/math/kernels.h"
#include "core/math/products.h"

/* More parts share out better between threads, but each must be worth waking a thread for, and its sums must
 * cost little to add up. */
enum { MOST_PARTS = 32, FEWEST_ENTRIES = 16384, ENTRIES_PER_SUM = 32 };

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

/* A power of two, and no more than `most`. */
static size_t count_parts(size_t entries, size_t sum_count, size_t most) {
    size_t parts = MIN(MAX(2, entries / (ENTRIES_PER_SUM * MAX(sum_count, 1))), entries / FEWEST_ENTRIES);
    return (size_t)1 << (63 - __builtin_clzll(clamp_size(MIN(parts, most), 1, MOST_PARTS)));
}

typedef struct {
    const linear_data *data;
    const linear_pass *pass;
    size_t gathered_size; /* 0 if the columns are packed */
} running_pass;

/* The scratch space holds the gathered columns, the visitor's own space, and a pointer to each column. */
static status visit_block(ctx *cx, const void *argument, size_t index, double *scratch, double *sums) {
    const running_pass *r = argument;
    const linear_data *d = r->data;
    size_t first = index * d->block_rows * d->block_step;
    linear_block block = {d, first, MIN(d->block_rows, d->rows - first),
                          .scratch = scratch + r->gathered_size};
    block.columns = (const double **)(block.scratch + r->pass->scratch_size);
    const double *dense = d->packed ? d->packed + first * d->dense : scratch;
    if (!d->packed)
        linear_data_gather(d, rows_slice(source_rows(d), first, block.rows), scratch, d->block_rows);
    for (size_t j = 0; j < d->dense; j++)
        block.columns[j] = dense + j * d->block_rows;
    return r->pass->visit(cx, &block, r->pass->argument, sums);
}

status linear_pass_run(ctx *cx, const linear_data *d, const linear_pass *pass, double *sums) {
    running_pass r = {d, pass, d->packed ? 0 : d->dense * d->block_rows};
    size_t blocks = divide_up(d->rows, d->block_rows * d->block_step);
    size_t entries = (d->rows * (d->dense + 4) + 2 * sparse_entries(d)) / d->block_step;
    block_sum job = {blocks,          count_parts(entries, pass->sum_count, blocks),
                     pass->sum_count, .scratch_size = r.gathered_size + pass->scratch_size + d->dense,
                     visit_block,     &r};
    return sum_blocks(cx, &job, sums);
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
    const linear_data *data;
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
    size_t sample = g->request.estimate.sample < d->rows ? g->request.estimate.sample : 0, count = 0;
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

enum { GRAM_BLOCK = 264 }; /* rows: an odd number of cache lines, so that columns do not evict one another */

/* The sums are the Gram matrix and then the moments. `buffer` has room for y and one row too. */
static status add_gram_block(ctx *cx, const void *argument, size_t block, double *buffer, double *sums) {
    const gram_rows *g = argument;
    const linear_data *d = g->data;
    size_t first = block * GRAM_BLOCK;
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
    return OK;
}

status linear_gram(ctx *cx, const linear_data *d, gram_request request, double *gram) {
    SCRATCH(tmp, cx);
    gram_rows g = {d, request};
    TRY(choose_rows(cx, d, tmp, &g));
    if (request.estimate.rough)
        return rough_gram(cx, d, g.positions, g.weights, request.y, gram);
    size_t square = request.columns * request.columns;
    size_t sum_count = square + (request.y ? request.columns : 0);
    size_t blocks = divide_up(g.positions.count, GRAM_BLOCK);
    size_t entries = (size_t)(gram_row_cost(d, request.columns) * (double)g.positions.count / 4);
    /* Large sums are kept few, for the sake of memory. */
    size_t most_parts = MIN(blocks, MAX(2, MAX(MIB, d->rows * d->dense / 4) / square));
    block_sum job = {blocks,         count_parts(entries, sum_count, most_parts),
                     sum_count,      .scratch_size = (d->dense + 1) * (GRAM_BLOCK + 1),
                     add_gram_block, &g};
    return sum_blocks(cx, &job, gram);
}
