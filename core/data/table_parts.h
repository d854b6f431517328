/* A table that has grown by appends. Its first part is an ordinary stored table (table_codec.h). Each later
 * part is:
 *
 *   record 0     a header for the whole table so far, so that the next append reads nothing else
 *   records 1... an ordinary stored table of the added rows, with levels of its own
 */
#pragma once

#include "core/data/table_codec.h"

/* The header of the table that is `earlier`, which need only be a header, followed by `added`. The two must
 * have the same columns. It borrows from both, and lacks the levels. */
status table_join_headers(ctx *, const table *earlier, const table *added, arena *keep, table *out);

status table_save_part(ctx *, const table *whole_header, const table *added, const record_io *);

/* Loads the parts, oldest first, as the table that one file of all their rows would give. */
status table_load_parts(ctx *, const record_io *parts, size_t count, arena *keep, table *out);
