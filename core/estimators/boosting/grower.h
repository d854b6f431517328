/* What the parts of the boosting grower share. */
#pragma once

#include "core/base/pool.h"
#include "core/estimators/boosting/tree.h"
#include "core/estimators/tree/frontier.h"

typedef struct {
    tree_node node;
    node_totals totals;
    boosting_split split;
    row_range training, validation;
    size_t depth;
    uint64_t seed;            /* of its random cuts */
    double mean;              /* of its leaves, while their order is being restored */
    gradient_sums *histogram; /* while it may be split */
} boosting_node;

/* One thread's room for ordering a category's levels. */
typedef struct {
    double *scores;
    uint32_t *bins;
} level_order;

struct boosting_grower {
    const binned_table *table;
    const boosting_loss *loss;
    const boosting_limits *limits;
    arena *memory;
    gradient_sums *by_row;
    derivative_totals *block_totals;
    gradient_sums *block_sums;
    row_partition partition;
    boosting_node *nodes;
    size_t max_leaves, node_count;
    frontier frontier;
    gradient_sums **free_histograms;
    size_t free_count;
    gradient_sums *partial[POOL_MAX_WIDTH]; /* histograms of parts of a node's rows; the first is unused */
    boosting_split *group_splits;           /* two for each group */
    atomic_bool *claimed;                   /* for each group, while splits are being found */
    uint8_t *allowed;                       /* two for each column */
    uint8_t *goes_right;                    /* for each bin of the column being split */
    level_order orders[POOL_MAX_WIDTH];
    /* For the tree being grown. */
    size_t score;
    rng random;
    split_rules rules;
    fixed_point units;
};

/* Fills `by_row` with the loss's derivatives, sets the units and rules that go with them, and sums them. */
status boosting_take_derivatives(ctx *, boosting_grower *, gradient_sums *total);

/* Counts the rows of `counted` into its histogram, takes that from the histogram of `other`, if there is
 * one, and finds the best split of each. With no `other`, it is the root. */
status boosting_find_splits(ctx *, boosting_grower *, boosting_node *counted, boosting_node *other);

/* Orders the bins of a category that have enough support, by their smoothed mean gradient (Fisher, 1958). */
status boosting_order_levels(ctx *, const boosting_grower *, const boosting_node *, const binned_column *,
                             level_order *, size_t *count);

static inline bool boosting_may_split(const boosting_grower *g, const boosting_node *d) {
    return d->depth < g->limits->max_depth && d->training.count >= 2 * g->limits->min_samples_leaf;
}
