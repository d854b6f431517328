/* Dividing a node's rows between its children, in parallel chunks. */
#include "core/base/pool.h"
#include "core/estimators/boosting/tree.h"

enum { CHUNK_ROWS = MOST_DIVIDED_ROWS };

typedef struct {
    const row_partition *partition;
    row_range range;
    const binned_column *column;
    const uint8_t *goes_right;
    ordered_side ordered;
    size_t chunks;
} division;

status row_partition_make(ctx *cx, size_t rows, const gradient_sums *by_row, size_t most_ordered, arena *keep,
                          row_partition *out) {
    out->rows = TRY_RAW(cx, keep, uint32_t, rows);
    out->spare = TRY_RAW(cx, keep, uint32_t, 2 * rows);
    out->chunk_lefts = TRY_RAW(cx, keep, uint32_t, rows / CHUNK_ROWS + 2);
    out->ordered = TRY_RAW(cx, keep, gradient_sums, most_ordered);
    out->by_row = by_row;
    return OK;
}

/* A chunk's spare room holds its left rows and then, a chunk's length on, its right ones. */
static status sort_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const division *d = argument;
    const row_partition *r = d->partition;
    size_t count = end - first;
    uint32_t *left = r->spare + 2 * first;
    r->chunk_lefts[first / CHUNK_ROWS + 1] = (uint32_t)row_passes()->divide_rows(
        r->rows + d->range.start + first, count, d->column, d->goes_right, left, left + count);
    return OK;
}

static status place_chunk(ctx *cx, void *argument, size_t first, size_t end) {
    const division *d = argument;
    const row_partition *r = d->partition;
    size_t chunk = first / CHUNK_ROWS, count = end - first,
           lefts = r->chunk_lefts[chunk + 1] - r->chunk_lefts[chunk];
    size_t counts[2] = {lefts, count - lefts},
           before[2] = {r->chunk_lefts[chunk], first - r->chunk_lefts[chunk]};
    for (size_t side = ORDER_LEFT; side <= ORDER_RIGHT; side++) {
        const uint32_t *from = r->spare + 2 * first + side * count;
        memcpy(r->rows + d->range.start + side * r->chunk_lefts[d->chunks] + before[side], from,
               counts[side] * sizeof *from);
        if (side != d->ordered)
            continue;
        gradient_sums *ordered = r->ordered + before[side];
        const gradient_sums *by_row = r->by_row;
#pragma GCC unroll 4
        for (size_t i = 0, taken = counts[side]; i < taken; i++)
            ordered[i] = by_row[from[i]];
    }
    return OK;
}

status row_partition_split(ctx *cx, const row_partition *r, row_range range, const binned_column *column,
                           const uint8_t *goes_right, ordered_side ordered, row_range sides[2]) {
    division d = {r, range, column, goes_right, ordered, divide_up(range.count, CHUNK_ROWS)};
    TRY(parallel_ranges(cx, range.count, CHUNK_ROWS, sort_chunk, &d));
    r->chunk_lefts[0] = 0;
    for (size_t chunk = 0; chunk < d.chunks; chunk++)
        r->chunk_lefts[chunk + 1] += r->chunk_lefts[chunk];
    uint32_t lefts = r->chunk_lefts[d.chunks];
    sides[0] = (row_range){range.start, lefts};
    sides[1] = (row_range){range.start + lefts, range.count - lefts};
    return parallel_ranges(cx, range.count, CHUNK_ROWS, place_chunk, &d);
}
