/* Cross-validation folds: the rows that scikit-learn's KFold, StratifiedKFold and GroupKFold pick, or one
 * holdout. A fold's lists of rows are made when it is used, so many folds take no more memory than few. */
#pragma once

#include "core/data/split.h"
#include "core/pipeline/problem.h"

enum { MAX_FOLDS = 10000 };

typedef struct {
    size_t n_splits;
    param_value shuffle, random_state, stratify, test_size;
    const char *group;
} cv_options;

extern const param_spec cv_params[];

/* From a request's "cv": null, a number of folds, or an object. */
status cv_parse(ctx *, param_value cv, cv_options *out);

static inline bool cv_is_holdout(const cv_options *o) {
    return param_is_set(o->test_size);
}

typedef struct {
    size_t count;
    row_set rows;
    const uint32_t *fold_of; /* the fold that tests each of `rows`; NULL for a holdout */
    split holdout;
    bool shuffled, stratified;
    uint32_t seed;
    const column *group; /* or NULL */
} folds;

/* `rows` are some of the problem's, in the order in which scikit-learn would be given them. */
status folds_build(ctx *, const cv_options *, const problem *, row_set rows, arena *keep, folds *out);

status folds_split(ctx *, const folds *, size_t fold, arena *keep, split *out);

/* {n_splits, rows, shuffle, random_state, stratify, group} */
cJSON *folds_to_json(const folds *);
