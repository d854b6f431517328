#include "core/estimators/linear/solvers/row_major.h"

#include "core/estimators/linear/solvers/passes.h"

static status transpose_block(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const row_major *m = argument;
    for (size_t i = 0; i < b->rows; i++) {
        double *row = m->values + (b->first + i) * m->dense;
        for (size_t j = 0; j < m->dense; j++)
            row[j] = b->columns[0][j * b->data->block_rows + i];
        double norm = kernels()->dot(row, row, m->dense);
        column_range entries = sparse_row(m, b->first + i);
        for (size_t at = entries.first; at < entries.first + entries.count; at++)
            norm += m->sparse.values[at] * m->sparse.values[at];
        m->squared_norms[b->first + i] = norm;
    }
    return OK;
}

status row_major_build(ctx *cx, const linear_data *d, arena *keep, row_major *out) {
    *out = (row_major){.rows = d->rows, .dense = d->dense, .sparse = d->sparse};
    out->values = TRY_RAW(cx, keep, double, size_product(d->rows, d->dense));
    out->squared_norms = TRY_RAW(cx, keep, double, d->rows);
    return linear_pass_run(cx, d, &(linear_pass){.visit = transpose_block, .argument = out}, NULL);
}
