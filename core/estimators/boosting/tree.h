/* Growing one tree of gradient boosting, leaf by leaf, from histograms (Ke and others, 2017). */
#pragma once

#include "core/base/random.h"
#include "core/estimators/boosting/loss.h"
#include "core/estimators/boosting/row_passes.h"

typedef struct {
    size_t max_leaves, max_depth, min_samples_leaf;
    double l2, learning_rate, feature_share, row_share;
    bool random_cuts;
    const int8_t *directions; /* for each column of the design, its monotonic constraint */
} boosting_limits;

/* The memory in which one tree grows after another. */
typedef struct boosting_grower boosting_grower;

/* All three must outlive it. */
status boosting_grower_make(ctx *, const binned_table *, const boosting_loss *, const boosting_limits *,
                            arena *keep, boosting_grower **out);

/* Fits a tree to the gradients of one of the loss's scores, and adds its values to that score in every row.
 */
status boosting_grow(ctx *, boosting_grower *, size_t score, rng, arena *keep, tree *out);

/* Rows of a binned table, in one list that each split divides further. */
typedef struct {
    uint32_t start, count;
} row_range;

typedef struct {
    uint32_t *rows, *spare, *chunk_lefts;
    const gradient_sums *by_row;
    gradient_sums *ordered; /* for the rows of the side that asked, which is the smaller */
} row_partition;

status row_partition_make(ctx *, size_t rows, const gradient_sums *by_row, size_t most_ordered, arena *keep,
                          row_partition *out);

typedef enum { ORDER_LEFT, ORDER_RIGHT, ORDER_NEITHER } ordered_side;

/* Divides `range` by `goes_right[bin]`, keeping each side ascending, and fills `ordered` for one side. */
status row_partition_split(ctx *, const row_partition *, row_range range, const binned_column *,
                           const uint8_t *goes_right, ordered_side, row_range sides[2]);
