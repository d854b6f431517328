/* The rows, weight, impurity and value of every node, rebuilt from those of the leaves. */
#pragma once

#include "core/model/forest/tree.h"

typedef struct {
    size_t rows, depth, parent;
    double weight, impurity;
    double share;  /* of the training rows that reached its parent, the part that came here; 1 at the root */
    double *value; /* a number, or a share for each class */
} node_figures;

/* Also refuses a loaded tree whose nodes have several parents, or none. */
status tree_figures(ctx *, const tree_set *, const tree *, arena *keep, node_figures **out);
