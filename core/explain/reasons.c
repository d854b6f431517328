#include "core/explain/reasons.h"

#include "core/base/pool.h"
#include "core/math/sort.h"

enum {
    BLOCK_VALUES = 1 << 20, /* contributions held at a time, where only a digest of them is wanted */
    MOST_INSERTED = 16,     /* more reasons than this are found by sorting */
};

static size_t block_rows(const ctx *cx, const explainer *e, const table *bound, size_t rows) {
    return MIN(rows, MAX(BLOCK_VALUES / bound->count, e->tile_rows * parallel_width(cx)));
}

/* Leaves the positions of the `count` largest values at the start of `order`. `keys` is scratch space. */
static status rank_largest(ctx *cx, const double *values, size_t width, size_t count, double *keys,
                           uint32_t *order) {
    for (uint32_t j = 0; j < width; j++) {
        keys[j] = -fabs(values[j]);
        size_t at = count > MOST_INSERTED ? j : MIN(j, count);
        for (; count <= MOST_INSERTED && at > 0 && keys[j] < keys[order[at - 1]]; at--)
            order[at] = order[at - 1];
        order[at] = j;
    }
    return count > MOST_INSERTED ? sort_reals(cx, keys, order, width) : OK;
}

status reasons_find(ctx *cx, const explainer *e, const table *bound, row_set rows, const double *outputs,
                    size_t count, uint32_t *inputs, double *contributions) {
    SCRATCH(tmp, cx);
    size_t width = bound->count, block = block_rows(cx, e, bound, rows.count);
    double *base = TRY_RAW(cx, tmp, double, block), *all = TRY_RAW(cx, tmp, double, block * width);
    double *keys = TRY_RAW(cx, tmp, double, width);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, width);
    for (size_t first = 0; first < rows.count; first += block) {
        row_set part = rows_slice(rows, first, block);
        TRY(explain_rows(cx, e, bound, part, outputs + first * output_width(&e->pipeline->format), base,
                         all));
        for (const double *row = all; row < all + part.count * width; row += width) {
            TRY(rank_largest(cx, row, width, count, keys, order));
            for (size_t k = 0; k < count; k++) {
                *inputs++ = order[k];
                *contributions++ = row[order[k]];
            }
        }
    }
    return OK;
}

status contributions_summarise(ctx *cx, const explainer *e, const table *bound, row_set rows, double *means,
                               double *deviations) {
    SCRATCH(tmp, cx);
    size_t width = bound->count, block = block_rows(cx, e, bound, rows.count);
    double *base = TRY_RAW(cx, tmp, double, block), *all = TRY_RAW(cx, tmp, double, block * width);
    double *outputs = TRY_RAW(cx, tmp, double, block * output_width(&e->pipeline->format));
    double *squares = TRY_NEW(cx, tmp, double, width);
    memset(means, 0, width * sizeof *means);
    for (size_t first = 0; first < rows.count; first += block) {
        row_set part = rows_slice(rows, first, block);
        TRY(pipeline_predict(cx, e->pipeline, bound, part, outputs));
        TRY(explain_rows(cx, e, bound, part, outputs, base, all));
        for (size_t i = 0; i < part.count; i++) {
            for (size_t j = 0; j < width; j++) { /* Welford's running mean and sum of squares */
                double size = fabs(all[i * width + j]), step = size - means[j];
                means[j] += step / (double)(first + i + 1);
                squares[j] += step * (size - means[j]);
            }
        }
    }
    for (size_t j = 0; j < width; j++)
        deviations[j] = sqrt(squares[j] / (double)rows.count);
    return OK;
}
