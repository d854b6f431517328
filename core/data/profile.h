/* What one pass over some of a table's rows tells about each column. */
#pragma once

#include "core/data/table.h"

typedef struct {
    size_t missing;
    double min, max, mean; /* NaN if nothing is present, or for a category. A sparse column has only `min` */
    size_t *level_counts;  /* for a category */
} column_profile;

status profile_columns(ctx *, const table *, row_set rows, arena *keep, column_profile **out);

/* Other work on each column, done right after its profile while its values are in the cache. It may be called
 * on several threads at once. */
typedef struct {
    status (*visit)(ctx *, void *argument, size_t j); /* NULL if there is none */
    void *argument;
} column_visitor;

status profile_columns_and_visit(ctx *, const table *, row_set rows, column_visitor, arena *keep,
                                 column_profile **out);

/* Of the values that are present; NaN if there are none. */
typedef struct {
    size_t count;
    double min, max, mean;
    double deviation; /* the root of the mean squared distance from the mean */
} moments;

/* Accurate whatever the values' offset and size. */
moments moments_of(const double *values, size_t count);

/* Whether the values differ by no more than rounding. */
bool moments_constant(moments);

/* Whether the column holds sentences, in any script, and not names, codes or a few fixed answers. */
bool column_is_prose(const column *);
