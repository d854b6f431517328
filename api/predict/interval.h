/* ?interval=: a lower and an upper bound beside each of a regressor's predictions. Each function does nothing
 * for a request that asks for none. */
#pragma once

#include "api/predict/prediction.h"

/* Sets `lower` and `upper`. Call it while `outputs` still holds only the scored rows. */
status interval_run(exchange *, prediction *);

/* The members "interval", "lower" and "upper", each after a comma. */
void interval_write_json(buffer *, const prediction *);

/* Two cells, each before a comma. */
void interval_write_csv_heading(buffer *, const prediction *);
void interval_write_csv_row(buffer *, const prediction *, size_t row);
