#include "core/data/rows.h"

#include <math.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"

void rows_gather(row_set rows, const double *values, double fill, double shift, double *out) {
    kernels()->gather(out, values + rows.first, rows.index, rows.count, fill, shift);
}

typedef struct {
    row_set rows;
    const double *values;
    size_t width;
    double *out;
} picking;

static status pick_some(ctx *cx, void *argument, size_t first, size_t end) {
    picking p = *(const picking *)argument;
    if (p.width == 1)
        rows_gather(rows_slice(p.rows, first, end - first), p.values, NAN, 0, p.out + first);
    for (size_t i = first; p.width > 1 && i < end; i++)
        for (size_t k = 0; k < p.width; k++)
            p.out[i * p.width + k] = p.values[row_at(p.rows, i) * p.width + k];
    return OK;
}

status rows_pick_wide(ctx *cx, row_set rows, const double *values, size_t width, arena *keep, double **out) {
    enum { PICKED_AT_ONCE = 65536 };
    *out = values ? TRY_RAW(cx, keep, double, rows.count * width) : NULL;
    return parallel_ranges(cx, values ? rows.count : 0, PICKED_AT_ONCE, pick_some,
                           &(picking){rows, values, width, *out});
}

status rows_pick(ctx *cx, row_set rows, const double *values, arena *keep, double **out) {
    return rows_pick_wide(cx, rows, values, 1, keep, out);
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

static bool is_ascending(row_set rows) {
    for (size_t i = 1; rows.index && i < rows.count; i++)
        if (rows.index[i] < rows.index[i - 1])
            return false;
    return true;
}

status rows_ascending(ctx *cx, row_set rows, size_t limit, arena *keep, row_set *out) {
    if (rows.count == limit || is_ascending(rows)) {
        *out = rows.count == limit ? rows_all(limit) : rows;
        return OK;
    }
    SCRATCH(tmp, cx);
    uint64_t *chosen = TRY_NEW(cx, tmp, uint64_t, divide_up(limit, 64));
    for (size_t i = 0; i < rows.count; i++)
        chosen[rows.index[i] / 64] |= (uint64_t)1 << rows.index[i] % 64;
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows.count);
    size_t count = 0;
    for (uint32_t first = 0; first < limit; first += 64)
        for (uint64_t bits = chosen[first / 64]; bits; bits &= bits - 1)
            index[count++] = first + (uint32_t)__builtin_ctzll(bits);
    *out = (row_set){.index = index, .count = count};
    return OK;
}
