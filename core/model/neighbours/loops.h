/* The vector loops of a neighbour search, for a group of queries at once. A rough distance is the squared
 * Euclidean distance or, with `manhattan`, the sum of absolute differences. */
#pragma once

#include "core/math/simd.h"
#include "core/model/neighbours/index.h"

enum { GROUP_QUERIES = 8 };

/* Arrays have GROUP_QUERIES values for each column, as a panel has PANEL_POINTS. */
typedef struct {
    size_t count, width;
    bool manhattan;
    double *exact;
    float *rounded;              /* sizes first, as in a panel */
    float size_kept;             /* 1 less the share of a size that rounding can move a rough distance by */
    float limits[GROUP_QUERIES]; /* the rough distance to beat, with the query's own size accounted for */
} query_group;

typedef struct {
    /* The rough distance from each query to the nearest place in a node's box. */
    void (*box_distances)(const query_group *, const double *box, double out[static GROUP_QUERIES]);
    /* Sets, for each query, a bit for each point of the panel that may be within its limit. False if there
     * are none. */
    bool (*screen)(const query_group *, const float *panel, uint32_t out[static GROUP_QUERIES]);
    /* The exact rough distance between two points. */
    double (*distance)(const double *a, const double *b, size_t width, bool manhattan);
} neighbour_loop_table;

SIMD_DECLARE(neighbour_loop_table, neighbour_loops)
