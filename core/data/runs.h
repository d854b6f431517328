/* Rows sorted by a key, such as a group or a time. Rows with the same key form one run. */
#pragma once

#include "core/data/rows.h"

typedef struct {
    size_t count;
    const uint32_t *starts;    /* run r is positions[starts[r]] up to positions[starts[r + 1]] */
    const uint32_t *positions; /* among the rows that were sorted; those of a run keep their order */
} runs;

/* `keys` has a value for each row of the table. None of those of `rows` is NaN. */
status runs_build(ctx *, const double *keys, row_set rows, arena *keep, runs *out);

static inline size_t run_size(const runs *r, size_t run) {
    return r->starts[run + 1] - r->starts[run];
}

/* The run that holds the sorted row at `place`. */
size_t run_holding(const runs *, size_t place);

/* The run, from `least` to `most`, whose start is nearest to `place`: where to cut without parting a run. */
size_t run_starting_near(const runs *, size_t place, size_t least, size_t most);

/* The `rows` that were sorted, in their new order. */
static inline status runs_rows(ctx *cx, const runs *r, row_set rows, arena *keep, row_set *out) {
    return rows_compose(cx, rows, (row_set){.index = r->positions, .count = rows.count}, keep, out);
}
