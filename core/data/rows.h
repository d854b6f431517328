/* A choice of a table's rows. A split, a fold and a block are all one of these. */
#pragma once

#include "core/base/memory/arena.h"

/* Row numbers are 32 bits wide. */
#define MAX_ROWS ((size_t)INT32_MAX)

/* The rows listed in `index` or, if that is NULL, `count` rows in order from `first`. */
typedef struct {
    const uint32_t *index;
    size_t first, count;
} row_set;

static inline row_set rows_all(size_t count) {
    return (row_set){.count = count};
}

static inline size_t row_at(row_set rows, size_t i) {
    return rows.index ? rows.index[i] : rows.first + i;
}

/* At most `count` rows from position `from`. */
static inline row_set rows_slice(row_set rows, size_t from, size_t count) {
    count = MIN(count, rows.count - from);
    return rows.index ? (row_set){.index = rows.index + from, .count = count}
                      : (row_set){.first = rows.first + from, .count = count};
}

/* out[i] = values[row i] - shift, reading NaN as `fill`. */
void rows_gather(row_set, const double *values, double fill, double shift, double *out);

/* A new array of values[row i]. NULL `values` give NULL. */
status rows_pick(ctx *, row_set, const double *values, arena *keep, double **out);

/* The same where each row has `width` values in a run. */
status rows_pick_wide(ctx *, row_set, const double *values, size_t width, arena *keep, double **out);

/* The rows of `rows` that stand at `positions`. */
status rows_compose(ctx *, row_set rows, row_set positions, arena *keep, row_set *out);

/* The same distinct rows, all below `limit`, in ascending order: the order that memory is fast in. */
status rows_ascending(ctx *, row_set rows, size_t limit, arena *keep, row_set *out);
