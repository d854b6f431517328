/* If XX' = ZZ', a fit v to the square matrix Z has the same scores and the same norm as w = X'a, where
 * Z'a = v (Hastie and Tibshirani, Efficient quadratic regularization for expression arrays, 2004). */
#include "core/estimators/linear/solvers/row_span.h"

#include <cblas.h>

#include "core/base/pool.h"
#include "core/math/block_sums.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"
#include "core/math/products.h"

enum { COLUMNS_AT_ONCE = 128, MOST_PARTS = 8, MOST_ROWS = 4096, PASSES_SAVED = 100 };

/* The clearance (see linalg.h) below which XX' has lost too much of X. */
static const double FAITHFUL = 1e-8;

typedef struct row_span {
    linear_data whole;
    cholesky factor;
    double lift;
} row_span;

static size_t number_chunks(const linear_data *d) {
    return divide_up(d->dense - 1, COLUMNS_AT_ONCE);
}

/* Writes out one chunk of the number columns, and says which they are. */
static column_range gather_chunk(const linear_data *d, size_t chunk, double *out) {
    size_t first = 1 + chunk * COLUMNS_AT_ONCE, count = MIN(COLUMNS_AT_ONCE, d->dense - first);
    for (size_t j = first; j < first + count; j++)
        linear_data_column(d, j, source_rows(d), out + (j - first) * d->rows);
    return (column_range){first, count};
}

static status add_chunk_products(ctx *cx, const void *data, size_t chunk, double *columns, double *sums) {
    int rows = (int)((const linear_data *)data)->rows, count = (int)gather_chunk(data, chunk, columns).count;
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, rows, count, 1, columns, rows, 1, sums, rows);
    return OK;
}

static status add_sparse_products(ctx *cx, const linear_data *d, double *products) {
    SCRATCH(tmp, cx);
    sparse_matrix columns;
    TRY(linear_data_transpose(cx, d, tmp, &columns));
    for (size_t j = d->dense; j < d->size; j++) {
        TRY(ctx_poll(cx));
        for (size_t at = columns.starts[j]; at < columns.starts[j + 1]; at++)
            for (size_t earlier = columns.starts[j]; earlier <= at; earlier++)
                products[columns.indices[at] * d->rows + columns.indices[earlier]] +=
                    columns.values[at] * columns.values[earlier];
    }
    return OK;
}

status row_products(ctx *cx, const linear_data *d, double *products, double *lift) {
    size_t rows = d->rows, chunks = number_chunks(d);
    size_t parts = chunks < 2 ? 1 : d->dense < 16 * rows ? 2 : MOST_PARTS;
    TRY(sum_blocks(cx,
                   &(block_sum){chunks, parts, rows * rows, rows * COLUMNS_AT_ONCE, add_chunk_products, d},
                   products));
    if (d->sparse.rows)
        TRY(add_sparse_products(cx, d, products));
    *lift = 0;
    for (size_t i = 0; has_free_intercept(d) && i < rows; i++)
        *lift += products[i * (rows + 1)] / (double)(rows * rows);
    for (size_t j = 0; j < rows; j++)
        for (size_t i = 0; i <= j; i++)
            products[j * rows + i] += *lift;
    return OK;
}

typedef struct {
    const linear_data *data;
    column_run amounts;
    double *point;
} combination;

static status combine_chunk(ctx *cx, void *argument, size_t chunk) {
    const combination *c = argument;
    SCRATCH(tmp, cx);
    size_t rows = c->data->rows, outputs = c->amounts.count;
    double *values = TRY_RAW(cx, tmp, double, COLUMNS_AT_ONCE * rows);
    column_range columns = gather_chunk(c->data, chunk, values);
    products()->cross(c->point + columns.first * outputs, outputs, c->amounts,
                      (column_run){values, columns.count, rows}, rows, false);
    return OK;
}

status add_row_combination(ctx *cx, const linear_data *d, const double *amounts, size_t outputs,
                           double *point) {
    if (d->sparse.rows)
        products()->sparse_cross(point, &d->sparse, 0, d->rows, amounts, outputs);
    return parallel_for(cx, number_chunks(d), combine_chunk,
                        &(combination){d, {amounts, outputs, d->rows}, point});
}

static bool is_worth_narrowing(const linear_data *d, size_t outputs) {
    linear_data square = {.rows = d->rows, .size = d->rows, .dense = d->rows, .block_step = 1};
    double rows = (double)d->rows, saved = pass_cost(d, outputs) - 2 * pass_cost(&square, outputs);
    double cost = rows * (rows * ((double)d->dense / 14 + rows / 20 + 20) + (double)sparse_entries(d) / 8);
    return d->rows <= MOST_ROWS && d->size > d->rows && cost < PASSES_SAVED * saved;
}

/* Z is the transposed factor, with the scaling undone. */
static status take_columns_from(ctx *cx, const row_span *span, arena *keep, linear_data *d) {
    size_t rows = d->rows;
    double *values = TRY_NEW(cx, keep, double, rows * rows);
    feature *features = TRY_RAW(cx, keep, feature, rows);
    const feature **numbers = TRY_NEW(cx, keep, const feature *, rows + 1);
    for (size_t i = 0; i < rows; i++) {
        double length = span->factor.scale[i] > 0 ? 1 / span->factor.scale[i] : 0;
        for (size_t j = 0; j <= i; j++)
            values[j * rows + i] = span->factor.factor[i * rows + j] * length;
        features[i] = (feature){.kind = FEATURE_NUMBER, .width = 1, .values = values + i * rows};
        numbers[i + 1] = &features[i];
    }
    d->numbers = numbers;
    d->shift = TRY_NEW(cx, keep, double, rows + 1);
    d->size = d->dense = rows + 1;
    d->sparse = (sparse_matrix){0};
    d->category_count = 0;
    d->span = span;
    return OK;
}

status row_span_narrow(ctx *cx, size_t outputs, arena *keep, linear_data *d) {
    if (!is_worth_narrowing(d, outputs))
        return OK;
    row_span *span = TRY_NEW(cx, keep, row_span, 1);
    double *matrix = TRY_RAW(cx, keep, double, d->rows * d->rows);
    double *scale = TRY_RAW(cx, keep, double, d->rows);
    span->whole = *d;
    TRY(row_products(cx, d, matrix, &span->lift));
    double clearance;
    TRY(cholesky_factor_measured(cx, &span->factor, d->rows, matrix, scale, &clearance));
    return clearance > FAITHFUL ? take_columns_from(cx, span, keep, d) : OK;
}

status row_span_export(ctx *cx, const linear_data *d, const double *point, size_t outputs,
                       size_t first_output, linear_model *m) {
    if (!d->span) {
        linear_data_export(d, point, outputs, first_output, m);
        return OK;
    }
    SCRATCH(tmp, cx);
    linear_data whole = d->span->whole;
    whole.samples = d->samples;
    double *amounts = TRY_RAW(cx, tmp, double, d->rows * outputs);
    double *widened = TRY_NEW(cx, tmp, double, whole.size * outputs);
    for (size_t k = 0; k < outputs; k++) {
        double *run = amounts + k * d->rows;
        for (size_t i = 0; i < d->rows; i++)
            run[i] = point[(i + 1) * outputs + k];
        cholesky_solve_upper(&d->span->factor, run);
        widened[k] = point[k] + d->span->lift * kernels()->summarize(run, NULL, d->rows).sum;
    }
    TRY(add_row_combination(cx, &whole, amounts, outputs, widened));
    linear_data_export(&whole, widened, outputs, first_output, m);
    return OK;
}
