/* R and some databases put quotes around all text, and write a missing value as a bare word. In such a column
 * NA is a gap, and "NA" is Namibia. */
#pragma once

#include "core/io/csv/csv_head.h"

typedef struct {
    size_t count;
    size_t *positions;
    atomic_uint words_seen; /* a bit for each word for a gap that has been met */
} quoted_columns;

bool needs_no_quotes(cell, char delimiter);

/* `header` may be NULL. The data starts at row `first`. */
status quoted_columns_find(ctx *, const csv_head *, const head_row *header, size_t first, const row_source *,
                           arena *keep, quoted_columns *out);

/* Empties the bare words for a gap in one row. */
void quoted_columns_blank_gaps(quoted_columns *, cell *row);

/* Adds those words to the table's `na`, unless they are levels too, so that its models take them for gaps in
 * a request that has no quotes. */
status quoted_columns_remember(ctx *, const quoted_columns *, arena *keep, table *);
