/* A tree as people read it: in their column names, levels and classes. */
#pragma once

#include "core/data/labels.h"
#include "core/model/forest/forest.h"
#include "core/model/lineage.h"

typedef enum { VIEW_JSON, VIEW_TEXT, VIEW_DOT } tree_format;

typedef struct {
    const predictor *predictor;
    const tree_set *set;
    size_t index;
    const table *schema; /* of the columns that reach the estimator */
    const chain *steps;  /* that make them */
    const labels *classes;
    size_t max_depth; /* splits any deeper are shown without their children */
} tree_view;

status tree_view_write(ctx *, const tree_view *, tree_format, buffer *out);
