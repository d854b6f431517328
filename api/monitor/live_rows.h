/* ?on=live: judging a model by its recorded predictions and their outcomes. */
#pragma once

#include "api/evaluation/judged_rows.h"

/* `by` is BY_DAY or BY_WEEK. Both are in UTC, and a week starts on Monday. */
int64_t period_start(int64_t at_ms, int by);

/* Appends to the document's "periods" an object that has its "start", and returns it. */
cJSON *period_append(cJSON *document, int64_t start_ms);

/* Describes the outcomes of the query's window and, under "periods", those of each day or week. With
 * `needs_rows`, having none is an error. */
status live_rows_describe(exchange *, const judgement *, rows_query, bool needs_rows, outcomes_describer);
