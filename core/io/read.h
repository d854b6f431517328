/* A body of any format as a table. */
#pragma once

#include "core/io/columns.h"

/* Decodes the bytes and opens them with the reader for their format. The source borrows from `bytes` and
 * `options`. A reader may pass over columns that are not `wanted`. For `others`, see json_rows.h. */
status source_open(ctx *, span bytes, const read_options *, const dictionary *wanted, arena *keep,
                   row_source *out, cJSON **others);

/* A table that points only into `keep`. */
status table_read(ctx *, span bytes, const read_options *, arena *keep, table *out);
