/* Which of a source's columns are read, and in what ways they may be. */
#pragma once

#include "core/data/read/reading.h"

/* Fills in the rest of a reading whose source, options, out and keep are set. */
status plan_columns(ctx *, reading *, arena *tmp);

/* Drops nameless, empty columns, and makes the table stand on its own. */
status plan_finish_dataset(ctx *, const reading *);

/* `names` are the source's, perhaps with an index. */
status plan_find_position(ctx *, const row_source *, const dictionary *names, span name, const char *field,
                          size_t *position);
