/* From cells to typed columns. */
#pragma once

#include "core/data/read/source.h"

/* Every column of the source, each with the type that all of its rows support. */
status columns_infer(ctx *, const row_source *, arena *keep, table *out);

/* The schema's columns, in its order and with its types. The source's other columns are ignored. */
status columns_read(ctx *, const row_source *, const table *schema, arena *keep, table *out);

/* One column's cells, as they were written. `field` is the part of the request that asked for it. */
status columns_pick(ctx *, const row_source *, span name, const char *field, arena *keep, const cell **out);

/* A cell as a number, which is NaN for a blank or a marker such as "NA". False if it is neither. */
bool cell_to_number(span text, double *value);

/* Whether reading the cell as a number would lose digits, as in 007 or a 19-digit id. */
bool cell_is_code(span text, double value);
