/* Choosing rows by their values. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/table.h"

enum { MAX_CONDITIONS = 1000 };

/* The keys of one condition. */
extern const param_spec condition_params[];

/* The rows that meet every condition in the list, which may be NULL. It is an error if none does. */
status filter_rows(ctx *, const cJSON *conditions, const table *, arena *keep, row_set *out);
