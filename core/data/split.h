/* Holding rows out. Shuffled and stratified splits pick the rows that scikit-learn's
 * train_test_split picks for the same random_state, in the same order; a split by group picks
 * GroupShuffleSplit's. */
#pragma once

#include "core/base/json/params.h"
#include "core/data/table.h"

typedef struct {
    param_value test_size, train_size, stratify;
    size_t random_state;
    bool shuffle;
    const char *group, *hash, *time, *test_dataset;
} split_options;

extern const param_spec split_params[];

/* The "hash" or "time" that stands for a row's number, counted from 0. */
#define ROW_NUMBER "$row"

typedef struct {
    row_set train, test;
    bool stratified;
} split;

/* Whether it has none of "group", "hash", "time", "test_dataset" and "stratify". */
bool split_is_plain(const split_options *);

/* The time of each row of `data`: from the column `name`, or ROW_NUMBER. Each of `rows` must have one. */
status split_read_times(ctx *, const table *data, const char *name, row_set rows, arena *keep,
                        const double **out);

/* Those of `rows` whose weight is above zero, in the same order. NULL `weights` keep them all. */
status rows_with_weight(ctx *, row_set rows, const double *weights, arena *keep, row_set *out);

/* Splits `rows` of `data`. `target` is what "stratify": true means, and may be NULL. With a
 * "test_dataset", which is for the caller to read, every row is for training. */
status split_rows(ctx *, const split_options *, const table *data, row_set rows, const column *target,
                  arena *keep, split *out);
