/* A new table from an old one: some of its rows, after steps fitted to all of those. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/table.h"

typedef struct {
    param_value filter, steps;
} transform_options;

extern const param_spec transform_params[];

/* `out` borrows nothing, and its `sources` go back through earlier transforms. */
status transform_table(ctx *, const transform_options *, const table *in, arena *keep, table *out);
