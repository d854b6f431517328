/* From cells to typed columns. */
#pragma once

#include "core/io/cells/values.h"
#include "core/io/source.h"

/* With `like` among the source's options, its columns, in its order and with its types. Otherwise
 * every column of the source, each with the type that all of its rows support. */
status columns_read(ctx *, const row_source *, arena *keep, table *out);
