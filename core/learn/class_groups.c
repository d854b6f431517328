#include "core/learn/class_groups.h"

static size_t group_of(const samples *s, size_t i) {
    return s->classes ? (size_t)s->y[i] : 0;
}

status class_groups_build(ctx *cx, const samples *s, arena *keep, class_groups *out) {
    size_t rows = s->x.rows.count, count = MAX(s->classes, 1);
    size_t *starts = TRY_NEW(cx, keep, size_t, count + 2);
    uint32_t *index = TRY_RAW(cx, keep, uint32_t, rows), *positions = TRY_RAW(cx, keep, uint32_t, rows);
    double *weights = TRY_RAW(cx, keep, double, rows), *totals = TRY_NEW(cx, keep, double, count);
    /* Each group's cursor, starts[k + 1], begins at its start and so ends up at the next group's. */
    for (size_t i = 0; i < rows; i++)
        starts[group_of(s, i) + 2]++;
    for (size_t k = 2; k <= count; k++)
        starts[k] += starts[k - 1];
    for (uint32_t i = 0; i < rows; i++) {
        size_t k = group_of(s, i), at = starts[k + 1]++;
        index[at] = (uint32_t)row_at(s->x.rows, i);
        positions[at] = i;
        weights[at] = sample_weight(s, i);
        totals[k] += weights[at];
    }
    *out = (class_groups){count, starts, {.index = index, .count = rows}, weights, totals, positions};
    return OK;
}
