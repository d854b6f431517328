/* A model's predictions along one input, or over a grid of two, with the others held typical. */
#pragma once

#include "core/pipeline/evaluation_set.h"

typedef struct {
    const char *x, *y;
    size_t resolution;
    param_value x_min, x_max, y_min, y_max;
} boundary_options;

extern const param_spec boundary_params[];

/* {x: {name, type, values}, y, held, predictions, classes, positive, probabilities or scores}.
 * Over two inputs, the last three lists are indexed [y][x]. */
status boundary_describe(ctx *, const pipeline *, const boundary_options *, cJSON *into);

/* {x, y, actual}: the evaluated rows, to draw over the boundary. */
status boundary_list_points(ctx *, const evaluation_set *, const boundary_options *, cJSON *into);

/* Sets `key` to the list of the column's values in `rows`. */
status column_set_cells(ctx *, cJSON *into, const char *key, const column *, row_set rows);
