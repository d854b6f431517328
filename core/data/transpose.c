#include "core/data/transpose.h"

status sparse_transpose(ctx *cx, const sparse_matrix *m, row_set rows, arena *keep, sparse_matrix *out) {
    /* Each column's cursor, starts[j + 1], begins at its start and so ends up at the next column's. */
    size_t *starts = TRY_NEW(cx, keep, size_t, m->width + 2);
    for (size_t i = 0; i < rows.count; i++)
        for (size_t at = m->starts[row_at(rows, i)]; at < m->starts[row_at(rows, i) + 1]; at++)
            starts[m->indices[at] + 2]++;
    for (size_t j = 2; j < m->width + 2; j++)
        starts[j] += starts[j - 1];
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, starts[m->width + 1]);
    double *values = TRY_RAW(cx, keep, double, starts[m->width + 1]);
    for (uint32_t i = 0; i < rows.count; i++) {
        for (size_t at = m->starts[row_at(rows, i)]; at < m->starts[row_at(rows, i) + 1]; at++) {
            size_t to = starts[m->indices[at] + 1]++;
            indices[to] = i;
            values[to] = m->values[at];
        }
    }
    *out = (sparse_matrix){m->width, rows.count, starts, indices, values};
    return OK;
}
