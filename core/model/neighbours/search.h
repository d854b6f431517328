/* The exact k nearest points of each query. Of equally distant points, the earlier rows are taken. */
#pragma once

#include "core/model/neighbours/index.h"

typedef struct {
    double distance;
    uint32_t row;
} neighbour;

typedef struct {
    const point_cloud *points;
    const point_index *index;
    const double *queries; /* row by row */
    size_t count, k;
    /* Turns a query's neighbours, nearest first, into its `outputs` values in `out`. */
    void (*conclude)(const void *argument, const neighbour *found, double *out);
    const void *argument;
    double *out;
    size_t outputs;
} neighbour_search;

status neighbours_find(ctx *, const neighbour_search *);
