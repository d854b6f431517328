/* Which of a source's columns are read, and in what ways they may be. */
#pragma once

#include "core/io/reading.h"

/* Fills in the rest of a reading whose source, options, out and keep are set. */
status plan_columns(ctx *, reading *, arena *tmp);

/* Drops nameless, empty columns, and makes the table stand on its own. */
status plan_finish_dataset(ctx *, const reading *);
