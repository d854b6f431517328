/* What one pass over some of a table's rows tells about each column. */
#pragma once

#include "core/data/table.h"

typedef struct {
    size_t missing;
    double min, max, mean; /* NaN if nothing is present, or for a category */
    size_t *level_counts;  /* for a category */
} column_profile;

status profile_columns(ctx *, const table *, row_set rows, arena *keep, column_profile **out);
