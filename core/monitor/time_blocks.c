#include "core/monitor/time_blocks.h"

#include "core/math/sort.h"

/* Blocks beyond the fewest that allow an interval, which makes ten at 95%. More would narrow the interval a
 * little, but shorter blocks depend more on their neighbours. */
enum { SPARE_BLOCKS = 4 };

static status move_to_group_starts(ctx *cx, const paired_outcomes *p, double *times) {
    SCRATCH(tmp, cx);
    double *starts = TRY_RAW(cx, tmp, double, p->group_count);
    for (size_t g = 0; g < p->group_count; g++)
        starts[g] = INFINITY;
    for (size_t i = 0; i < p->sides[0].count; i++)
        starts[p->groups[i]] = fmin(starts[p->groups[i]], times[i]);
    for (size_t i = 0; i < p->sides[0].count; i++)
        times[i] = starts[p->groups[i]];
    return OK;
}

status time_blocks_assign(ctx *cx, const double *times, double confidence, arena *keep, paired_outcomes *p,
                          size_t *blocks) {
    SCRATCH(tmp, cx);
    size_t rows = p->sides[0].count;
    /* All of n blocks favour one side by chance once in 2^n times, which must be rarer than a tail. */
    size_t fewest = (size_t)ceil(log2(2 / (1 - confidence))), wanted = fewest + SPARE_BLOCKS;
    double *sorted = TRY_COPY(cx, tmp, double, times, rows);
    uint32_t *positions = TRY_RAW(cx, tmp, uint32_t, rows), *block_of = TRY_RAW(cx, keep, uint32_t, rows);
    if (p->groups)
        TRY(move_to_group_starts(cx, p, sorted));
    for (uint32_t i = 0; i < rows; i++)
        positions[i] = i;
    TRY(sort_reals(cx, sorted, positions, rows));
    size_t count = 0;
    for (size_t i = 0, start = 0; i < rows; i++) {
        if (i == 0 || (sorted[i] != sorted[i - 1] && i * wanted / rows > start * wanted / rows)) {
            count++;
            start = i;
        }
        block_of[positions[i]] = (uint32_t)count - 1;
    }
    *blocks = count < fewest ? 0 : count;
    if (*blocks) {
        p->groups = block_of;
        p->group_count = count;
    }
    return OK;
}
