/* Lists a tree's splits in the form that tree_kernel.h takes. */
#pragma once

#include "core/explain/tree_kernel.h"
#include "core/model/forest/forest.h"

/* Room for planning one tree after another, and the latest plan. */
typedef struct {
    const forest *forest;
    const uint32_t *player_of; /* for each of the trees' inputs */
    size_t class;              /* as the forest numbers them */
    double sign;               /* of its raw score */

    planned_split *splits;
    size_t split_count;
    size_t depth;        /* the most splits on one path */
    size_t path_players; /* the most distinct players on one path */
    double expected;     /* what the tree adds to the output, on average over the training rows */

    struct subtree *subtrees;
    struct pending_node *pending;
    const planned_split **path;
    uint32_t *latest_slot; /* for each player */
} tree_planner;

/* Makes room for trees of up to `most_nodes` nodes. The first four fields are already set. */
status tree_planner_start(ctx *, tree_planner *, size_t players, size_t most_nodes, arena *keep);

status tree_plan(ctx *, tree_planner *, size_t tree_index);
