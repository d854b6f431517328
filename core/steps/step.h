/* What the files that define steps share. */
#pragma once

#include "core/learn/estimator.h"
#include "core/model/steps/step.h"

#define COPY_PARAM INERT("copy", FORM_FLAG)

/* Refuses a block that has a value at or below `bound`. */
status require_above(ctx *, const step_block *, double bound, const char *step_name, const char *remedy);

/* For step.prepare: what a parameter gives each column, by position, or NULL where it gives nothing. It may
 * be a list with an item for each, an object keyed by their names, or one value for all. */
status param_by_column(ctx *, const char *name, param_value, const step_input *, arena *keep,
                       const cJSON ***out);

/* The number or level number that a parameter stands for in this column; NaN if none. */
double value_named(const column *, const cJSON *);
