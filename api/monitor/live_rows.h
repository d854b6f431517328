/* ?on=live: judging a model by its recorded predictions and their outcomes. */
#pragma once

#include "api/evaluation/judged_rows.h"

/* Describes the outcomes of the query's window and, under "periods", those of each day or week. With
 * `needs_rows`, having none is an error. */
status live_rows_describe(exchange *, const judgement *, rows_query, bool needs_rows, outcomes_describer);
