#pragma once

#include "core/io/csv/quoted_columns.h"

/* Where a CSV file's data rows are, and what they may look like. */
typedef struct {
    const char *start; /* of line 1 */
    span data;
    size_t row_bytes;    /* of a typical row */
    size_t fewest, most; /* cells in a row. Those past the source's width must be empty */
    bool trailing_filler;
    bool last_row_is_data; /* an export has marked it so */
    quoted_columns quoted;
} csv_layout;

/* Sets the source's names, width and shape. Whatever is assumed or left out is warned of. */
status csv_find_layout(ctx *, span text, arena *keep, row_source *, csv_layout *out);
