/* From cells to typed columns. */
#pragma once

#include "core/data/read/source.h"
#include "core/data/read/values.h"

/* With `like` among the source's options, its columns, in its order and with its types. Otherwise
 * every column of the source, each with the type that all of its rows support. */
status columns_read(ctx *, const row_source *, arena *keep, table *out);

/* One column's cells, as they were written. `field` is the part of the request that asked for it. */
status columns_pick(ctx *, const row_source *, span name, const char *field, arena *keep, const cell **out);
