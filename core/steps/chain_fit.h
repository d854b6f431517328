/* Fitting steps one after another, each to what the one before it made. */
#pragma once

#include "core/data/profile.h"
#include "core/learn/learner.h"
#include "core/model/steps/chain.h"
#include "core/steps/registry.h"

/* Refuses what is wrong with a model's steps, or with the columns for its estimator if one is chosen, as far
 * as that shows without reading rows. */
status chain_check(ctx *, step_list, const learner_config *, const table *in);

/* The training rows of a model. The table's names and levels must last as long as the model. */
typedef struct {
    const table *columns;
    row_set rows;
    const samples *training; /* the target, weights and fold keys of `rows`; needed only if there are steps */
    column_profile *profiles; /* of `rows`; NULL if they are still to be worked out */
} chain_input;

/* Fits the steps, and the implicit ones that the estimator needs. `x` is what it is to learn from, in
 * `scratch`. */
status chain_fit(ctx *, step_list, const learner_config *, chain_input, arena *scratch, arena *keep,
                 chain *out, design *x);

/* For transforming a dataset: replaces the table by what the steps make of its `rows`. */
status chain_fit_table(ctx *, step_list, table *, row_set rows, arena *keep, chain *out);
