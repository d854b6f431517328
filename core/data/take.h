/* Tables made of some of another's rows. */
#pragma once

#include "core/data/table.h"

/* Borrows the names and levels, and the values too unless `rows` has an index. The `missing` counts stay
 * those of the whole table. */
status table_view(ctx *, const table *, row_set rows, arena *keep, table *out);

/* Borrows nothing, and is as if read from a file of those rows: levels that none has are gone. */
status table_copy(ctx *, const table *, row_set rows, arena *keep, table *out);
