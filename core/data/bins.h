/* Right-closed intervals of a number or date column, as pandas.cut makes them. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/table.h"

enum { MAX_BINS = 10000 };

/* Bin k is (edges[k], edges[k + 1]]. The outer edges may be infinite. */
typedef struct {
    size_t count;
    const double *edges;
} bins;

/* How many bins, or a list of their edges with null for an open end. */
#define BINS_PARAM(owner)                                                                                    \
    MIXED(owner, bins, FORM_WHOLE | FORM_LIST), .item_forms = FORM_REAL | FORM_NULL, .required = true

/* Checks a BINS_PARAM. `edges` is NULL if it gives only a count. */
status bins_read(ctx *, param_value given, arena *keep, bins *out);

/* The bin that holds `value`; NaN if none does. */
double bins_find(const bins *, double value);
