#include "core/estimators/svm/kernel_matrix.h"

#include <assert.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"

/* Rows computed at a time. */
enum { BATCH = 12, BLOCK_ROWS_PER_TASK = 48 };

/* Fills `rows`, which start at target r.first, up to the last target. */
static status evaluate_onwards(ctx *cx, kernel_request r, double **rows) {
    r.rows = rows;
    for (; r.query_count && r.first < r.targets->count; r.first += r.count) {
        TRY(ctx_poll(cx));
        r.count = MIN(stretch_length(r.targets), r.targets->count - r.first);
        kernel_evaluate(&r);
        for (size_t q = 0; q < r.query_count; q++)
            rows[q] += r.count;
    }
    return OK;
}

typedef struct {
    const kernel_matrix *matrix;
    const uint32_t *ids;
} completion;

static status fill_from_diagonal(ctx *cx, void *argument, size_t first, size_t end) {
    const completion *c = argument;
    const kernel_matrix *m = c->matrix;
    size_t count = end - first;
    double *rows[BLOCK_ROWS_PER_TASK];
    for (size_t q = 0; q < count; q++)
        rows[q] = m->cache.values + (first + q) * m->cache.stride + first;
    return evaluate_onwards(
        cx,
        (kernel_request){m->settings->kernel, m->settings->points, c->ids + first, count, &m->points, first},
        rows);
}

static status fill_by_symmetry(ctx *cx, void *argument, size_t first, size_t end) {
    const row_cache *c = argument;
    for (size_t from = 0; from < first; from += PANEL)
        for (size_t i = first; i < end; i++)
            for (size_t j = from; j < from + PANEL; j++)
                c->values[i * c->stride + j] = c->values[j * c->stride + i];
    return OK;
}

status kernel_matrix_complete(ctx *cx, kernel_matrix *m, const uint32_t *ids) {
    static_assert(BLOCK_ROWS_PER_TASK % PANEL == 0, "a task starts at a panel");
    bool missing;
    for (uint32_t i = 0; i < m->points.count; i++)
        row_cache_claim(&m->cache, &i, 1, &missing);
    m->complete = true;
    TRY(parallel_ranges(cx, m->points.count, BLOCK_ROWS_PER_TASK, fill_from_diagonal, &(completion){m, ids}));
    return parallel_ranges(cx, m->points.count, BLOCK_ROWS_PER_TASK, fill_by_symmetry, &m->cache);
}

typedef struct {
    const kernel_matrix *matrix;
    const working_set *set;
    const dual_problem *block;
    packed_points points;
    double *out;
} block_filling;

static status fill_block_rows(ctx *cx, void *argument, size_t first, size_t end) {
    const block_filling *f = argument;
    const dual_settings *s = f->matrix->settings;
    size_t count = f->set->count, stride = round_up(count, PANEL);
    uint32_t ids[BLOCK_ROWS_PER_TASK];
    double *rows[BLOCK_ROWS_PER_TASK];
    kernel_request r = {s->kernel, s->points, ids, .targets = &f->points};
    for (size_t i = first; i < end; i++) {
        const double *kept = row_cache_find(&f->matrix->cache, f->set->positions[i]);
        double *row = f->out + i * stride;
        if (kept) {
            kernels()->gather(row, kept, f->set->positions, count, 0, 0);
            memset(row + count, 0, (stride - count) * sizeof *row);
        } else {
            ids[r.query_count] = f->block->ids[i];
            rows[r.query_count++] = row;
        }
    }
    return evaluate_onwards(cx, r, rows);
}

status kernel_matrix_block(ctx *cx, const kernel_matrix *m, const working_set *set, const dual_problem *block,
                           double *out) {
    SCRATCH(tmp, cx);
    block_filling f = {m, set, block, .out = out};
    if (!m->complete)
        TRY(points_pack(cx, m->settings->points, block->ids, block->count, tmp, &f.points));
    return parallel_ranges(cx, set->count, BLOCK_ROWS_PER_TASK, fill_block_rows, &f);
}

typedef struct {
    const kernel_matrix *matrix;
    const coefficient_moves *moves;
    double *gradient;
    bool missing[WORKING_SET];
} applying;

static kernel_request request_for(const applying *a, size_t first, size_t end) {
    const kernel_matrix *m = a->matrix;
    return (kernel_request){m->settings->kernel, m->settings->points, .targets = &m->points, .first = first,
                            .count = end - first};
}

static status apply_afresh(ctx *cx, void *argument, size_t first, size_t end) {
    const applying *a = argument;
    _Alignas(64) double values[BATCH][MAX_STRETCH];
    double *rows[BATCH];
    for (size_t q = 0; q < BATCH; q++)
        rows[q] = values[q];
    kernel_request r = request_for(a, first, end);
    r.rows = rows;
    for (size_t done = 0; done < a->moves->count; done += BATCH) {
        TRY(ctx_poll(cx));
        r.ids = a->moves->ids + done;
        r.query_count = MIN(BATCH, a->moves->count - done);
        kernel_evaluate(&r);
        kernels()->add_columns(a->gradient + r.first, (const double *const *)rows, a->moves->amounts + done,
                               r.query_count, r.count);
    }
    return OK;
}

static status apply_through_cache(ctx *cx, void *argument, size_t first, size_t end) {
    const applying *a = argument;
    const double *rows[WORKING_SET];
    double *new_rows[WORKING_SET];
    uint32_t new_ids[WORKING_SET];
    kernel_request r = request_for(a, first, end);
    r.ids = new_ids;
    r.rows = new_rows;
    for (size_t q = 0; q < a->moves->count; q++) {
        rows[q] = new_rows[r.query_count] =
            row_cache_find(&a->matrix->cache, a->moves->positions[q]) + r.first;
        new_ids[r.query_count] = a->moves->ids[q];
        r.query_count += a->missing[q];
    }
    kernel_evaluate(&r);
    kernels()->add_columns(a->gradient + r.first, rows, a->moves->amounts, a->moves->count, r.count);
    return OK;
}

status kernel_matrix_apply(ctx *cx, kernel_matrix *m, const coefficient_moves *moves, double *gradient) {
    enum { LEAST_TASKS = 8 };
    size_t even_share = round_up(divide_up(m->points.count, LEAST_TASKS), PANEL);
    size_t length = MIN(m->complete ? MAX_STRETCH : stretch_length(&m->points), even_share);
    applying a = {m, moves, gradient};
    if (m->cache.slots)
        row_cache_claim(&m->cache, moves->positions, moves->count, a.missing);
    return parallel_ranges(cx, m->points.count, length, m->cache.slots ? apply_through_cache : apply_afresh,
                           &a);
}
