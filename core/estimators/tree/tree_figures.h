/* The rows, weight, impurity and value of every node, rebuilt from those of the leaves. */
#pragma once

#include "core/estimators/tree/tree.h"

typedef struct {
    size_t rows, depth, parent;
    double weight, impurity;
    double *value; /* a number, or a share for each class */
} node_figures;

/* Also refuses a loaded tree whose nodes have several parents, or none. */
status tree_figures(ctx *, const tree_set *, const tree *, arena *keep, node_figures **out);
