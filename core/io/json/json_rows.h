#pragma once

#include "core/io/source.h"

/* A list of rows, JSON Lines, or {"rows": [...], "columns": [...]} and its like from pandas and other model
 * servers. Rows are all objects or all arrays. A table written by columns goes on to json_columns.h.
 * Fills in a source whose `options` are set; with no rows member, its `scan` stays NULL.
 *
 * With `wanted`, only those keys are read, and arrays follow "columns" or else the columns of `like`.
 * Members beside "rows" come back in `others`, which lives in `keep` and is NULL if there are none. */
status json_rows_open(ctx *, span text, const dictionary *wanted, arena *keep, row_source *, cJSON **others);
