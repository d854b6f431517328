/* The labels of predictions made elsewhere, which may be numbers, text or booleans. */
#pragma once

#include "core/data/labels.h"
#include "core/io/json/json_lists.h"

enum { MAX_OUTSIDE_CLASSES = 1000 };

/* Both lists, end to end, as one column: of numbers if they all are, or else a category. */
status outside_column(ctx *, const json_list *actual, const json_list *predicted, arena *keep, column *out);

/* Finds two classes or more for the column's `count` values, and numbers each value in `codes`.
 * `listed` and `positive` are the request's "classes" and "positive"; either may be NULL or null. */
status outside_classes(ctx *, const column *, size_t count, const cJSON *listed, const cJSON *positive,
                       arena *keep, labels *out, double *codes);
