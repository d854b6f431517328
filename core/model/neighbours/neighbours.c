#include "core/model/neighbours/neighbours.h"

#include <float.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"

static double largest_size(const double *values, size_t count) {
    value_summary all = kernels()->summarize(values, NULL, count);
    return fmax(all.max, -all.min);
}

static double scale_below_two(const double *values, size_t count) {
    return ldexp(1, -ilogb(fmax(largest_size(values, count), DBL_MIN)));
}

static void multiply_all(double *values, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

typedef struct {
    const neighbours *m;
    const design *x;
    double scale, *points;
} point_reading;

static status read_some_points(ctx *cx, void *argument, size_t first, size_t end) {
    const point_reading *r = argument;
    const neighbours *m = r->m;
    size_t width = m->width + m->cosine;
    double *points = r->points + first * width;
    design part = design_slice(r->x, first, end - first);
    design_fill(&part, points, width, 1);
    for (double *row = points; m->cosine && row < r->points + end * width; row += width) {
        multiply_all(row, m->width, scale_below_two(row, m->width));
        double length = sqrt(kernels()->dot(row, row, m->width));
        multiply_all(row, m->width, length > 0 ? 1 / length : 0);
        row[m->width] = length == 0;
    }
    multiply_all(points, (end - first) * width, r->scale);
    return OK;
}

static status read_points(ctx *cx, const neighbours *m, const design *x, double scale, arena *keep,
                          double **out) {
    enum { ROWS_IN_CACHE = 256 };
    *out = TRY_RAW(cx, keep, double, size_product(x->rows.count, m->width + m->cosine));
    return parallel_ranges(cx, x->rows.count, ROWS_IN_CACHE, read_some_points,
                           &(point_reading){m, x, scale, *out});
}

status neighbours_store_rows(ctx *cx, neighbours *m, const design *x, arena *keep) {
    double *values;
    m->width = x->width;
    TRY(read_points(cx, m, x, 1, keep, &values));
    m->points = (point_cloud){x->rows.count, m->width + m->cosine, values, m->points.power};
    m->scale = scale_below_two(values, m->points.count * m->points.width);
    multiply_all(values, m->points.count * m->points.width, m->scale);
    return point_index_build(cx, &m->points, keep, &m->index);
}

/* By distance, rows that equal the query share the whole vote. */
static void vote(const void *model, const neighbour *found, double *out) {
    const neighbours *m = model;
    size_t outputs = MAX(m->classes, 1);
    double total = 0, nearest = found[0].distance;
    memset(out, 0, outputs * sizeof *out);
    for (const neighbour *n = found; n < found + m->k; n++) {
        double closeness = !m->by_distance || n->distance == nearest ? 1 : nearest / n->distance;
        double weight =
            (m->cosine ? closeness * closeness : closeness) * (m->weights ? m->weights[n->row] : 1);
        total += weight;
        if (m->classes)
            out[(size_t)m->y[n->row]] += weight;
        else
            out[0] += weight * m->y[n->row];
    }
    for (size_t k = 0; k < outputs; k++)
        out[k] /= total;
}

static status predict(ctx *cx, const void *model, const design *x, double *out) {
    const neighbours *m = model;
    SCRATCH(tmp, cx);
    double *queries;
    TRY(read_points(cx, m, x, m->scale, tmp, &queries));
    neighbour_search search = {&m->points, &m->index, queries, x->rows.count,     m->k,
                               vote,       m,         out,     MAX(m->classes, 1)};
    return neighbours_find(cx, &search);
}

/* Each column about doubles the rows that the index cannot rule out. */
static size_t row_cost(const void *model) {
    enum { PER_NEIGHBOUR = 100, ROWS_SEEN_IN_ANY_CASE = 64, PRODUCTS_PER_NANOSECOND = 8 };
    const neighbours *m = model;
    size_t seen = MIN(m->points.count, (ROWS_SEEN_IN_ANY_CASE + m->k) << MIN(m->points.width, 30));
    return PER_NEIGHBOUR * m->k + seen * m->points.width / PRODUCTS_PER_NANOSECOND;
}

static status check_loaded(archive *ar, const neighbours *m) {
    size_t values = m->points.count * m->points.width;
    value_summary all = kernels()->summarize(m->points.values, NULL, values);
    bool sound = m->k > 0 && m->points.power >= 1 && all.count == values && all.min >= -2 && all.max <= 2;
    for (size_t i = 0; m->classes && i < m->points.count; i++)
        sound &= m->y[i] >= 0 && m->y[i] < (double)m->classes;
    return archive_require(ar, sound, "a stored row");
}

static status persist(archive *ar, void *model) {
    neighbours *m = model;
    bool weighted = m->weights;
    TRY(archive_size(ar, &m->points.count, MAX_ROWS));
    TRY(archive_size(ar, &m->k, MIN(m->points.count, MAX_NEIGHBOURS)));
    TRY(archive_flag(ar, &m->by_distance));
    TRY(archive_flag(ar, &m->cosine));
    TRY(archive_flag(ar, &weighted));
    TRY(archive_real(ar, &m->scale));
    TRY(archive_real(ar, &m->points.power));
    if (ar->loading) {
        m->classes = ar->classes;
        m->width = ar->width;
        m->points.width = m->width + m->cosine;
    }
    TRY(archive_array(ar, &m->points.values, size_product(m->points.count, m->points.width)));
    TRY(archive_array(ar, &m->y, m->points.count));
    if (weighted)
        TRY(archive_array(ar, &m->weights, m->points.count));
    if (!ar->loading)
        return OK;
    TRY(check_loaded(ar, m));
    return point_index_build(ar->cx, &m->points, ar->keep, &m->index);
}

const model_form neighbours_form = {.name = "neighbours",
                                    .version = 1,
                                    .size = sizeof(neighbours),
                                    .predict = predict,
                                    .persist = persist,
                                    .row_cost = row_cost,
                                    .prefers_long_blocks = true};
