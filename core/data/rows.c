#include "core/data/rows.h"

#include <math.h>

#include "core/math/kernels.h"

void rows_gather(row_set rows, const double *values, double fill, double shift, double *out) {
    kernels()->gather(out, values + rows.first, rows.index, rows.count, fill, shift);
}

status rows_pick(ctx *cx, row_set rows, const double *values, arena *keep, double **out) {
    *out = values ? TRY_RAW(cx, keep, double, rows.count) : NULL;
    if (values)
        rows_gather(rows, values, NAN, 0, *out);
    return OK;
}

status rows_compose(ctx *cx, row_set rows, row_set positions, arena *keep, row_set *out) {
    if (!positions.index) {
        *out = rows_slice(rows, positions.first, positions.count);
        return OK;
    }
    if (!rows.index && rows.first == 0) {
        *out = positions;
        return OK;
    }
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, positions.count);
    for (size_t i = 0; i < positions.count; i++)
        index[i] = (uint32_t)row_at(rows, positions.index[i]);
    *out = (row_set){.index = index, .count = positions.count};
    return OK;
}

status rows_ascending(ctx *cx, row_set rows, size_t limit, arena *keep, row_set *out) {
    if (!rows.index || rows.count == limit) {
        *out = rows.index ? rows_all(limit) : rows;
        return OK;
    }
    SCRATCH(tmp, cx);
    uint8_t *chosen = TRY_NEW(cx, tmp, uint8_t, limit);
    for (size_t i = 0; i < rows.count; i++)
        chosen[rows.index[i]] = 1;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows.count + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < limit; row++) {
        index[count] = row;
        count += chosen[row];
    }
    *out = (row_set){.index = index, .count = count};
    return OK;
}
