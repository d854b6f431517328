/* From cells to typed columns. */
#pragma once

#include "core/io/cells/values.h"
#include "core/io/source.h"

/* With `like` among the source's options, its columns, in its order and with its types. Otherwise
 * every column of the source, each with the type that all of its rows support. */
status columns_read(ctx *, const row_source *, arena *keep, table *out);

typedef struct {
    const cell *first;
    size_t stride, rows;
} cell_column;

/* Reads cells that came in no file as column j of a model's schema, just as a request's would be read. Bad
 * cells are marked in `faults` or, if that is NULL, refused. */
status column_read_like(ctx *, const table *schema, size_t j, cell_column, row_fault *faults, arena *keep,
                        column *out);
