/* Everything between a model's input columns and its design matrix: the steps that the request named, one
 * after another, and then the implicit ones. */
#pragma once

#include "core/model/steps/implicit.h"
#include "core/model/steps/stage.h"

/* Immutable once fitted. */
typedef struct {
    size_t count;
    stage *stages;
    implicit_steps implicit;
    struct input_fate *fates; /* for each input column; see lineage.h */
} chain;

/* The schema after the first `count` stages, given that of the chain's input. */
static inline const table *chain_schema(const chain *c, const table *in, size_t count) {
    return count ? &c->stages[count - 1].schema : in;
}

/* The design matrix for `rows` of a table that has the chain's input columns. It borrows from the table. */
status chain_apply(ctx *, const chain *, const table *in, row_set rows, arena *keep, design *out);

/* About how many nanoseconds a row takes. */
size_t chain_row_cost(const chain *);

/* `tags` are those of the predictor that follows. */
status chain_persist(archive *, chain *, const table *in, unsigned tags);

/* Sets "feature_names", "steps" with each one's fitted attributes, and "n_features_in". */
status chain_describe(ctx *, const chain *, const table *in, cJSON *fitted);
