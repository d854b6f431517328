/* The two uses that decomposition has for a problem's kernel matrix, both run in parallel. */
#pragma once

#include "core/estimators/svm/row_cache.h"
#include "core/estimators/svm/working_set.h"

typedef struct {
    const dual_settings *settings;
    packed_points points; /* the problem's */
    row_cache cache;
    bool complete; /* every row is in the cache */
} kernel_matrix;

/* Fills an empty cache that has room for every row, at half the cost of doing so row by row. */
status kernel_matrix_complete(ctx *, kernel_matrix *, const uint32_t *ids);

/* The square of the working set, whose problem is `block`. Rows are padded to a multiple of PANEL. */
status kernel_matrix_block(ctx *, const kernel_matrix *, const working_set *, const dual_problem *block,
                           double *out);

/* Coefficients that have moved. */
typedef struct {
    size_t count;
    uint32_t *ids;
    uint32_t *positions; /* in the matrix; only a cache needs them */
    double *amounts;
} coefficient_moves;

/* gradient += the moved coefficients' rows, each times its amount. With a cache, at most WORKING_SET. */
status kernel_matrix_apply(ctx *, kernel_matrix *, const coefficient_moves *, double *gradient);
