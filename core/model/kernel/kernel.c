#include "core/model/kernel/kernel.h"

#include "core/base/pool.h"
#include "core/data/transpose.h"
#include "core/math/kernels.h"
#include "core/model/kernel/loops.h"

/* A non-zero of a sparse row costs about as much as this many dense columns. */
enum { SPARSE_COST = 12, ALWAYS_DENSE_WIDTH = 64 };

static bool is_better_sparse(const design *x) {
    size_t width = 0, entries = 0;
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        width += f->kind == FEATURE_NUMBER ? 0 : f->width;
        entries += f->kind == FEATURE_ONE_HOT ? x->rows.count : 0;
        for (size_t i = 0; f->kind == FEATURE_SPARSE && i < x->rows.count; i++)
            entries += f->sparse->starts[row_at(x->rows, i) + 1] - f->sparse->starts[row_at(x->rows, i)];
    }
    return width > ALWAYS_DENSE_WIDTH && width * x->rows.count > SPARSE_COST * entries;
}

status point_layout_choose(ctx *cx, const design *x, bool centered, arena *keep, point_layout *out) {
    bool sparse = is_better_sparse(x);
    size_t room = sparse ? x->count : x->width, count = 0;
    uint32_t *columns = TRY_RAW(cx, keep, uint32_t, room);
    double *center = TRY_RAW(cx, keep, double, room);
    for (const feature *f = x->features; f < x->features + x->count; f++) {
        for (uint32_t j = 0; j < f->width && (!sparse || f->kind == FEATURE_NUMBER); j++) {
            columns[count] = f->offset + j;
            center[count++] = centered && f->kind == FEATURE_NUMBER ? f->mean : 0;
        }
    }
    *out = (point_layout){x->width, count, columns, center};
    return OK;
}

status point_layout_persist(archive *ar, point_layout *l) {
    if (ar->loading)
        l->width = ar->width;
    TRY(archive_size(ar, &l->dense_width, l->width));
    TRY(archive_array(ar, &l->dense_columns, l->dense_width));
    for (size_t j = 0; j < l->dense_width; j++)
        TRY(archive_require(ar, l->dense_columns[j] < l->width, "a column"));
    return archive_array(ar, &l->center, l->dense_width);
}

static status select_numbers(ctx *cx, const design *x, arena *keep, design *out) {
    uint32_t *chosen = TRY_RAW(cx, keep, uint32_t, x->count);
    size_t count = 0;
    for (uint32_t j = 0; j < x->count; j++)
        if (x->features[j].kind == FEATURE_NUMBER)
            chosen[count++] = j;
    return design_select(cx, x, chosen, count, keep, out);
}

enum { FILL_ROWS = 96 };

typedef struct {
    design x;
    double *out;
} filling;

static status fill_rows(ctx *cx, void *argument, size_t first, size_t end) {
    const filling *f = argument;
    design slice = design_slice(&f->x, first, end - first);
    design_fill(&slice, f->out + first * slice.width, slice.width, 1);
    return OK;
}

status points_read(ctx *cx, const point_layout *l, const design *x, arena *keep, point_set *out) {
    SCRATCH(tmp, cx);
    *out = (point_set){.count = x->rows.count, .width = l->dense_width};
    out->dense = TRY_RAW(cx, keep, double, size_product(out->count, out->width));
    filling work = {*x, out->dense};
    if (l->dense_width < l->width) {
        TRY(select_numbers(cx, x, tmp, &work.x));
        TRY(design_compress(cx, x, false, keep, &out->sparse));
    }
    if (work.x.width != l->dense_width)
        return fail(cx, E_DAMAGED, "The stored data is damaged: the model does not match its columns.");
    return parallel_ranges(cx, out->count, FILL_ROWS, fill_rows, &work);
}

static status sparse_persist(archive *ar, sparse_matrix *m) {
    TRY(archive_array(ar, &m->starts, m->rows + 1));
    for (size_t i = 0; i < m->rows; i++)
        TRY(archive_require(ar, m->starts[i] <= m->starts[i + 1], "a sparse row"));
    TRY(archive_array(ar, &m->indices, m->starts[m->rows]));
    for (size_t at = 0; at < m->starts[m->rows]; at++)
        TRY(archive_require(ar, m->indices[at] < m->width, "a sparse index"));
    return archive_array(ar, &m->values, m->starts[m->rows]);
}

status points_persist(archive *ar, const point_layout *l, point_set *p) {
    TRY(archive_size(ar, &p->count, MAX_ROWS));
    if (ar->loading)
        *p = (point_set){p->count, l->dense_width, .sparse = {.rows = p->count, .width = l->width}};
    TRY(archive_array(ar, &p->dense, size_product(p->count, p->width)));
    return l->dense_width < l->width ? sparse_persist(ar, &p->sparse) : OK;
}

status points_prepare(ctx *cx, const point_layout *l, const kernel_function *kernel, arena *keep,
                      point_set *p) {
    p->norms = TRY_RAW(cx, keep, double, p->count);
    for (size_t i = 0; i < p->count; i++) {
        double *row = p->dense + i * p->width;
        kernels()->add_scaled(row, -1, l->center, p->width);
        p->norms[i] = kernel->by_differences ? 0 : kernels()->dot(row, row, p->width);
        if (p->sparse.starts) {
            const double *values = p->sparse.values + p->sparse.starts[i];
            p->norms[i] += kernels()->dot(values, values, p->sparse.starts[i + 1] - p->sparse.starts[i]);
        }
    }
    return OK;
}

void point_add_scaled(double *row, double scale, const point_layout *l, const point_set *p, size_t point) {
    for (size_t j = 0; j < p->width; j++)
        row[l->dense_columns[j]] += scale * p->dense[point * p->width + j];
    if (p->sparse.starts)
        sparse_add_scaled(row, scale, &p->sparse, point);
}

typedef struct {
    const point_set *points;
    row_set chosen;
    packed_points *out;
} packing;

static void pack_panel(const packing *p, size_t first) {
    row_set chosen = rows_slice(p->chosen, first, PANEL);
    size_t width = p->points->width;
    const double *from[PANEL];
    for (size_t i = 0; i < chosen.count; i++) {
        from[i] = p->points->dense + row_at(chosen, i) * width;
        p->out->norms[first + i] = p->points->norms[row_at(chosen, i)];
    }
    double *to = p->out->panels + first * width;
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < PANEL; i++)
            to[j * PANEL + i] = i < chosen.count ? from[i][j] : 0;
}

static status pack_panels(ctx *cx, void *argument, size_t first, size_t end) {
    for (; first < end; first += PANEL)
        pack_panel(argument, first);
    return OK;
}

status points_pack(ctx *cx, const point_set *p, const uint32_t *ids, size_t count, arena *keep,
                   packed_points *out) {
    enum { TASK_VALUES = 1 << 18 };
    size_t padded = round_up(count, PANEL);
    *out = (packed_points){count, p->width,
                           TRY_RAW(cx, keep, double, size_product(padded, p->width)),
                                   TRY_NEW(cx, keep, double, padded)};
    packing work = {p, {.index = ids, .count = count}, out};
    TRY(parallel_ranges(cx, count, round_up(TASK_VALUES / (p->width + 1) + 1, PANEL), pack_panels, &work));
    return p->sparse.starts ? sparse_transpose(cx, &p->sparse, work.chosen, keep, &out->by_column) : OK;
}

/* The first entry of row `row` whose index is at least `least`. */
static size_t first_entry_from(const sparse_matrix *m, size_t row, size_t least) {
    size_t low = m->starts[row], length = m->starts[row + 1] - low;
    for (; length > 1; length -= length / 2)
        low += m->indices[low + length / 2 - 1] < least ? length / 2 : 0;
    return low + (length && m->indices[low] < least);
}

static void start_with_sparse_products(const kernel_request *r, size_t q) {
    const sparse_matrix *query = &r->queries->sparse, *targets = &r->targets->by_column;
    double *row = r->rows[q], factor = r->kernel->by_differences ? -2 : 1;
    memset(row, 0, round_up(r->count, PANEL) * sizeof *row);
    for (size_t at = query->starts[r->ids[q]]; at < query->starts[r->ids[q] + 1]; at++) {
        size_t j = query->indices[at], end = targets->starts[j + 1], last = r->first + r->count;
        double value = factor * query->values[at];
        for (size_t t = first_entry_from(targets, j, r->first); t < end && targets->indices[t] < last; t++)
            row[targets->indices[t] - r->first] += value * targets->values[t];
    }
}

void kernel_evaluate(const kernel_request *r) {
    for (size_t q = 0; r->queries->sparse.starts && q < r->query_count; q++)
        start_with_sparse_products(r, q);
    kernel_loops()->evaluate(r);
}
