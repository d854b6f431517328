/* The rows, weight, impurity and value of every node, rebuilt from those of the leaves. */
#pragma once

#include "core/model/forest/tree.h"

typedef struct {
    size_t rows, depth, parent;
    double weight, impurity;
    double share;  /* of the training rows that reached its parent, the part that came here; 1 at the root */
    double *value; /* a number, or a share for each class */
} node_figures;

/* A child's share of its parent. Boosting weighs a leaf by its hessians, so there the rows count instead. */
static inline double training_share(const tree_set *set, double rows, double parent_rows, double weight,
                                    double parent_weight) {
    if (parent_rows > 0 && (set->impurity == IMPURITY_NONE || !isfinite(parent_weight) || parent_weight <= 0))
        return rows / parent_rows;
    return parent_weight > 0 ? weight / parent_weight : 0.5;
}

/* Also refuses a loaded tree whose nodes have several parents, or none. */
status tree_figures(ctx *, const tree_set *, const tree *, arena *keep, node_figures **out);
