#include "core/model/neighbours/index.h"

#include <math.h>
#include <string.h>

#include "core/base/pool.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

typedef struct {
    const point_cloud *points;
    point_index *index;
    double *keys;      /* room for one column */
    size_t first_node; /* of the level being made */
} building;

/* With many columns few boxes are ruled out, so there larger leaves save more than they cost. */
static size_t leaf_points(size_t width) {
    return (size_t)PANEL_POINTS * (width <= 6 ? 1 : width <= 12 ? 2 : width <= 20 ? 4 : 16);
}

/* The shape follows from the number of points alone. Nodes are numbered level by level. */
static status lay_out_nodes(ctx *cx, const point_cloud *points, arena *keep, point_index *index) {
    index->nodes = TRY_NEW(cx, keep, index_node, 2 * divide_up(points->count, PANEL_POINTS));
    index->nodes[0].count = (uint32_t)points->count;
    index->node_count = 1;
    for (index_node *n = index->nodes; n < index->nodes + index->node_count; n++) {
        if (n->count <= leaf_points(points->width))
            continue;
        uint32_t half = (uint32_t)round_up(n->count / 2, PANEL_POINTS);
        n->left = (uint32_t)index->node_count;
        index->nodes[index->node_count++] = (index_node){n->first, half};
        index->nodes[index->node_count++] = (index_node){n->first + half, n->count - half};
    }
    return OK;
}

void point_round(const point_cloud *points, const point_index *index, const double *point, float *out,
                 size_t stride) {
    double size = 0;
    for (size_t j = 0; j < points->width; j++) {
        double value = point[j] - index->centre[j];
        size += points->power == 1 ? fabs(value) : value * value;
        out[(j + 1) * stride] = (float)value;
    }
    out[0] = (float)size;
}

static void measure_box(const point_cloud *points, const uint32_t *rows, index_node *n, double *restrict low,
                        double *restrict high) {
    size_t width = points->width;
    memcpy(low, points->values + rows[0] * width, width * sizeof *low);
    memcpy(high, low, width * sizeof *low);
    n->earliest_row = rows[0];
    for (size_t i = 1; i < n->count; i++) {
        const double *point = points->values + rows[i] * width;
        n->earliest_row = MIN(n->earliest_row, rows[i]);
        for (size_t j = 0; j < width; j++) {
            low[j] = MIN(low[j], point[j]);
            high[j] = MAX(high[j], point[j]);
        }
    }
}

/* Orders an inner node's points by its widest column, or writes a leaf's panels. */
static status build_node(ctx *cx, void *argument, size_t offset) {
    const building *b = argument;
    size_t width = b->points->width, number = b->first_node + offset;
    index_node *n = &b->index->nodes[number];
    uint32_t *rows = b->index->rows + n->first;
    double *low = b->index->boxes + 2 * width * number, *high = low + width, *keys = b->keys + n->first;
    measure_box(b->points, rows, n, low, high);
    if (!n->left) {
        for (size_t i = 0, at = n->first; i < n->count; i++, at++)
            point_round(b->points, b->index, b->points->values + rows[i] * width,
                        b->index->panels + at / PANEL_POINTS * panel_floats(width) + at % PANEL_POINTS,
                        PANEL_POINTS);
        return OK;
    }
    for (uint32_t j = 1; j < width; j++)
        n->column = high[j] - low[j] > high[n->column] - low[n->column] ? j : n->column;
    for (size_t i = 0; i < n->count; i++)
        keys[i] = b->points->values[rows[i] * width + n->column];
    TRY(sort_reals(cx, keys, rows, n->count));
    n->cut = keys[b->index->nodes[n->left].count - 1];
    return OK;
}

status point_index_build(ctx *cx, const point_cloud *points, arena *keep, point_index *out) {
    SCRATCH(tmp, cx);
    TRY(lay_out_nodes(cx, points, keep, out));
    out->boxes = TRY_RAW(cx, keep, double, 2 * points->width * out->node_count);
    out->rows = TRY_RAW(cx, keep, uint32_t, points->count);
    out->centre = TRY_NEW(cx, keep, double, points->width);
    out->panels =
        TRY_NEW(cx, keep, float, divide_up(points->count, PANEL_POINTS) * panel_floats(points->width));
    for (uint32_t row = 0; row < points->count; row++) {
        out->rows[row] = row;
        kernels()->add_scaled(out->centre, 1 / (double)points->count, points->values + row * points->width,
                              points->width);
    }
    building b = {points, out, TRY_RAW(cx, tmp, double, points->count)};
    for (size_t end = 1; b.first_node < end;) {
        TRY(parallel_for(cx, end - b.first_node, build_node, &b));
        size_t level_end = end;
        for (; b.first_node < level_end; b.first_node++)
            end += out->nodes[b.first_node].left ? 2 : 0;
    }
    return OK;
}
