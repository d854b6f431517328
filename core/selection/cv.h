/* A request's "cv": its settings, and the folds that they ask for. */
#pragma once

#include "core/pipeline/problem.h"

enum { MAX_FOLDS = 10000 };

typedef struct {
    size_t n_splits, gap;
    param_value shuffle, random_state, stratify, test_size;
    const char *group, *time;
    bool given; /* false if the request has no "cv" */
} cv_options;

extern const param_spec cv_params[];

/* From a request's "cv": null, a number of folds, or an object. */
status cv_parse(ctx *, param_value cv, cv_options *out);

static inline bool cv_is_holdout(const cv_options *o) {
    return param_is_set(o->test_size);
}

/* Where the options are silent, the folds follow the `outer` split, which the problem was built with. `rows`
 * are some of the problem's, in the order in which scikit-learn would be given them. */
status cv_folds(ctx *, const cv_options *, const problem *, const split_options *outer, row_set rows,
                arena *keep, folds *out);
