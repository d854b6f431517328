/* Reads rows out of JSON text without making a node for each value. */
#pragma once

#include "core/data/read/source.h"

/* A prediction request: {"rows": [...], "columns": [...]}, or just the list of rows.
 *
 * Of rows that are objects, only the keys in `wanted` are read. Rows that are arrays follow "columns"
 * or else the first `positional` of `wanted`. Any other member of the body comes back in `others`,
 * which lives in `keep` and is NULL if there are none. With no rows member, `out->scan` is NULL. */
status json_rows_open(ctx *, span text, const dictionary *wanted, size_t positional, arena *keep,
                      row_source *out, cJSON **others);
