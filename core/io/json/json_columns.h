/* A table that is written column by column: {"a": {"0": 1, "1": 2}}, as pandas' to_json does by default, or
 * {"a": [1, 2]}. The inner keys are the index, which is left out. */
#pragma once

#include "core/io/json/json_cursor.h"

/* Fills in a source whose `options` are set. */
status json_columns_open(json_cursor *, row_source *);
