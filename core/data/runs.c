#include "core/data/runs.h"

#include "core/math/sort.h"

status runs_build(ctx *cx, const double *keys, row_set rows, arena *keep, runs *out) {
    SCRATCH(tmp, cx);
    double *sorted;
    TRY(rows_pick(cx, rows, keys, tmp, &sorted));
    uint32_t *positions = TRY_RAW(cx, keep, uint32_t, rows.count);
    uint32_t *starts = TRY_RAW(cx, keep, uint32_t, rows.count + 1);
    for (uint32_t i = 0; i < rows.count; i++)
        positions[i] = i;
    TRY(sort_reals(cx, sorted, positions, rows.count));
    *out = (runs){.starts = starts, .positions = positions};
    for (uint32_t i = 0; i < rows.count; i++)
        if (i == 0 || sorted[i] != sorted[i - 1])
            starts[out->count++] = i;
    starts[out->count] = (uint32_t)rows.count;
    return OK;
}

size_t run_holding(const runs *r, size_t place) {
    size_t low = 0, high = r->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(r->starts[middle] <= place ? &low : &high) = middle;
    }
    return low;
}

size_t run_starting_near(const runs *r, size_t place, size_t least, size_t most) {
    size_t run = run_holding(r, place);
    run += 2 * (place - r->starts[run]) > run_size(r, run);
    return clamp_size(run, least, most);
}
