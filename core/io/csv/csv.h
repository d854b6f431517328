#pragma once

#include "core/io/source.h"

/* Fills in a source whose `options` are set. `text` must outlive it. */
status csv_open(ctx *, span text, arena *keep, row_source *);

/* Adds to the `na` of a table that was read from the source; see quoted_columns.h. */
status csv_remember_gaps(ctx *, const row_source *, arena *keep, table *);

/* Whether the last row bears the mark of csv_write_last_row. */
bool csv_last_row_is_data(const row_source *);
