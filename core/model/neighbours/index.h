/* A k-d tree (Friedman, Bentley and Finkel, 1977) whose leaves hold a rough copy of the points, laid out for
 * vector instructions. */
#pragma once

#include "core/base/memory/arena.h"

typedef struct {
    size_t count, width;
    const double *values; /* row by row, each from -2 to 2 */
    double power;         /* of the Minkowski distance: 1 or more, or infinite for the largest difference */
} point_cloud;

/* A panel is PANEL_POINTS points as floats, less the index's `centre`. Rows past the last point are zeros.
 *
 *     size of each point | column 0 of each point | column 1 of each point | ...
 *
 * A point's size is its squared length or, for power 1, the sum of its absolute values. */
enum { PANEL_POINTS = 32 };

typedef struct {
    uint32_t first, count; /* of its points in the tree's order; `first` starts a panel */
    uint32_t left;         /* the other child follows it; 0 in a leaf */
    uint32_t earliest_row;
    uint32_t column; /* larger values than `cut` are on the right, and equal ones on either side */
    double cut;
} index_node;

typedef struct {
    index_node *nodes;
    size_t node_count;
    double *boxes;  /* for each node, the lowest value of each column and then the highest */
    uint32_t *rows; /* the points in the tree's order */
    double *centre;
    float *panels;
} point_index;

static inline size_t panel_floats(size_t width) {
    return PANEL_POINTS * (width + 1);
}

status point_index_build(ctx *, const point_cloud *, arena *keep, point_index *out);

/* Writes a point's size and then its centred values, `stride` apart. */
void point_round(const point_cloud *, const point_index *, const double *point, float *out, size_t stride);
