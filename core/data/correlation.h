#pragma once

#include "core/data/table.h"

/* Pearson's r for each pair of the table's columns, over the rows that have both. `out` is count x count,
 * with NaN where either column is constant over those rows. */
status correlate_columns(ctx *, const table *, double *out);
