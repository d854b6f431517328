/* The neighbours form: the output is a weighted vote or mean of the k nearest training rows, which it stores.
 */
#pragma once

#include "core/model/neighbours/search.h"
#include "core/model/predictor.h"

enum { MAX_NEIGHBOURS = 100000 };

typedef struct {
    size_t classes, width;
    size_t k;         /* at most the number of rows */
    bool by_distance; /* a neighbour counts in inverse proportion to its distance */
    /* Cosine distance is half the squared Euclidean distance between rows of length 1. Rows then get one more
     * column, which is 1 only in a row of zeros. */
    bool cosine;
    double scale; /* a power of two that rows are multiplied by, so that their squares stay in range */
    point_cloud points;
    const double *y, *weights; /* weights may be NULL */
    point_index index;         /* made from the points, not stored */
} neighbours;

extern const model_form neighbours_form;

/* Sets `scale`, `points` and `index` from the training rows. `cosine` and `points.power` are already set. */
status neighbours_store_rows(ctx *, neighbours *, const design *x, arena *keep);
