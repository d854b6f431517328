/* Folds and holdouts for whatever validates on training rows. They follow the request's split, so that a
 * score on them means what the held-out score means: a group stays whole, and no row is judged by a model
 * that learnt from a later one. Rows of weight 0 are in no fold.
 *
 * An estimator calls inner_folds or inner_holdout with samples_fold_source (estimator.h), and code that has a
 * problem with problem_fold_source. A fold's lists of rows are made when it is used, so many folds take no
 * more memory than few. */
#pragma once

#include "core/data/labels.h"
#include "core/data/split.h"

/* How rows are related. With neither array they are independent, and may be shuffled freely. With both, the
 * times decide. The arrays are indexed as the target is, and hold no NaN for a row that has one. */
typedef struct {
    const double *groups, *times;
    const char *group_name, *time_name; /* for messages and reports */
} fold_keys;

static inline bool rows_are_independent(fold_keys keys) {
    return !keys.groups && !keys.times;
}

/* The keys of `rows` alone, as rows_pick gives their targets. */
status fold_keys_pick(ctx *, fold_keys, row_set rows, arena *keep, fold_keys *out);

/* What is to be divided. Its `rows` index the arrays, and are what the folds are made of. */
typedef struct {
    row_set rows;
    const double *y, *weights; /* `weights` may be NULL */
    size_t classes;            /* 0 for regression */
    const labels *labels;      /* to warn of a rare class by name; NULL for no warning */
    fold_keys keys;
} fold_source;

typedef struct {
    size_t count;
    size_t gap; /* with times: how many rows before a fold's test rows it does not learn from */
    bool shuffled, stratified; /* without times */
    uint32_t seed;
} fold_plan;

typedef struct {
    size_t count;
    row_set rows;
    /* Either the fold that tests each of `rows`, which learns from all the rest, or each fold's two sides. */
    const uint32_t *fold_of;
    const split *splits;
    fold_plan plan;
    fold_keys keys;
} folds;

/* Exactly the planned folds, or an error at "n_splits" or "gap". They are scikit-learn's KFold,
 * StratifiedKFold, GroupKFold, StratifiedGroupKFold or TimeSeriesSplit, for the source's rows in their order.
 */
status folds_make(ctx *, const fold_source *, fold_plan, arena *keep, folds *out);

/* As many folds as the rows allow, up to `most`: shuffled and stratified unless there are times. E_INVALID if
 * there can be none. Unless the rows are independent, some may be tested by no fold: the earliest, and those
 * without which only one class would be left to learn from. */
status inner_folds(ctx *, const fold_source *, size_t most, uint32_t seed, arena *keep, folds *out);

status folds_split(ctx *, const folds *, size_t fold, arena *keep, split *out);

/* Holds out about `wanted` rows once: the latest, whole groups, or a stratified draw. Every class keeps some
 * training rows, so the test side is empty if nothing can be spared. Both sides keep the source's order. */
status inner_holdout(ctx *, const fold_source *, size_t wanted, uint64_t seed, arena *keep, split *out);

/* {n_splits, rows, shuffle, random_state, stratify, group, time, gap} */
cJSON *folds_to_json(const folds *);
