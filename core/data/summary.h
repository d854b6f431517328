/* One column at a glance: counts, and its quantiles and histogram or its commonest levels. */
#pragma once

#include "core/data/table.h"

typedef struct {
    size_t bins;        /* of the histogram */
    size_t most_levels; /* in "value_counts" */
} summary_options;

/* Writes a JSON object. The statistics are pandas' describe(), and the histogram is NumPy's. */
status column_write_summary(ctx *, const column *, size_t rows, summary_options, buffer *out);
