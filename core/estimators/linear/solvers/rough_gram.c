/* Each block of each column is rounded to 16-bit whole numbers, which processors multiply much
 * faster than doubles. Their products are summed exactly, so the result is the true Gram matrix of a slightly
 * different table, and its error grows only with the square root of the condition number.
 *
 * It earns its place on tables of embeddings: on 10,000 rows of 768 columns, a whole training request takes
 * 28% less processor time with it for Ridge, and 24% less for Lasso. On 20,000 rows of 800 correlated
 * columns, logistic regression takes half as long. */
#include "core/estimators/linear/solvers/rough_gram.h"

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/math/products.h"

/* The stride is an odd number of cache lines. */
enum { BLOCK = 512, STRIDE = BLOCK + 32, COLUMNS_PER_TASK = 48 };

typedef struct {
    const linear_data *data;
    row_set rows;        /* of the table */
    const double *roots; /* of the rows' weights; NULL when all are 1 */
    const double *y;     /* times those; may be NULL */
    int16_t *values;
    double *units, *gram;
} rounded_block;

bool suits_rough_gram(const linear_data *d) {
    enum { FEWEST_COLUMNS = 320 };
    return d->size == d->dense && d->size >= FEWEST_COLUMNS && d->rows >= 2 * d->size;
}

static status round_columns(ctx *cx, void *argument, size_t first, size_t end) {
    const rounded_block *b = argument;
    const linear_data *d = b->data;
    double column[BLOCK];
    size_t n = b->rows.count;
    for (size_t j = first; j < end; j++) {
        if (j + 1 < end)
            linear_data_prefetch(d, j + 1, b->rows);
        linear_data_column(d, j, b->rows, column);
        if (b->roots)
            kernels()->multiply(column, column, b->roots, n);
        if (b->y)
            b->gram[d->size * d->size + j] += kernels()->dot(column, b->y, n);
        b->units[j] = products()->round_column(b->values + j * STRIDE, column, n);
    }
    return OK;
}

/* The tallest columns go first, which evens out the threads' shares. */
static status multiply_columns(ctx *cx, void *argument, size_t first, size_t end) {
    const rounded_block *b = argument;
    size_t size = b->data->size;
    products()->cross_rounded(b->gram, size, (rounded_columns){b->values, b->units, STRIDE}, size - end,
                              size - first, b->rows.count);
    return OK;
}

status rough_gram(ctx *cx, const linear_data *d, row_set positions, const double *weights, const double *y,
                  double *gram) {
    SCRATCH(tmp, cx);
    double roots[BLOCK], weighted_y[BLOCK];
    uint32_t rows[BLOCK];
    rounded_block b = {d, .roots = weights ? roots : NULL, .y = y ? weighted_y : NULL, .gram = gram};
    b.values = TRY_RAW(cx, tmp, int16_t, STRIDE * d->size);
    b.units = TRY_RAW(cx, tmp, double, d->size);
    memset(gram, 0, d->size * (d->size + (y != NULL)) * sizeof *gram);
    for (size_t first = 0; first < positions.count; first += BLOCK) {
        row_set some = rows_slice(positions, first, BLOCK);
        for (size_t i = 0; i < some.count; i++) {
            rows[i] = (uint32_t)row_at(source_rows(d), row_at(some, i));
            roots[i] = weights ? sqrt(weights[first + i]) : 1;
            weighted_y[i] = y ? roots[i] * y[row_at(some, i)] : 0;
        }
        b.rows = (row_set){.index = rows, .count = some.count};
        TRY(parallel_ranges(cx, d->size, COLUMNS_PER_TASK, round_columns, &b));
        TRY(parallel_ranges(cx, d->size, COLUMNS_PER_TASK, multiply_columns, &b));
    }
    return OK;
}
