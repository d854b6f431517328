/* Holding rows out. Shuffled and stratified splits pick the rows that scikit-learn's
 * train_test_split picks for the same random_state, in the same order. */
#pragma once

#include "core/base/params.h"
#include "core/data/table.h"

typedef struct {
    param_value test_size, train_size, stratify;
    size_t random_state;
    bool shuffle;
} split_options;

extern const param_spec split_params[];

typedef struct {
    row_set train, test;
    bool stratified;
} split;

/* Splits `rows` of `data`. `target` is what "stratify": true means, and may be NULL. */
status split_rows(ctx *, const split_options *, const table *data, row_set rows, const column *target,
                  arena *keep, split *out);
