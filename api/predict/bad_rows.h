/* ?bad_rows=null: rows that cannot be read are passed over, and the rest are scored. */
#pragma once

#include "api/predict/prediction.h"

/* Sets `scored` from `faults`, and warns of the other rows. */
status bad_rows_set_aside(exchange *, prediction *);

/* `values` starts with `width` values for each scored row. Moves them to their own rows, with NaN between. */
void bad_rows_spread(const prediction *, double *values, size_t width);

/* Why a row is bad, in a few words. */
void bad_row_write_reason(buffer *, const prediction *, size_t row);
