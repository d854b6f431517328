/* Steps fitted one after another, each to what the one before it made. */
#pragma once

#include "core/pipeline/recipe.h"
#include "core/pipeline/stage.h"

/* What the steps do with one of the chain's input columns, as far as a prediction's caveats go. */
typedef struct {
    bool imputed;
    /* Optional: from the first step that codes its values, and that step's state. */
    bool (*knows)(const void *state, double value);
    const void *state;
} input_fate;

/* Immutable once fitted. With no stages, it is all zero. */
typedef struct {
    size_t count;
    stage *stages;
    input_fate *fates;
} chain;

/* Who takes the result. */
typedef struct {
    unsigned numbers;       /* the types that count as numbers for a step without "columns" */
    size_t most_indicators; /* see step_input */
} chain_purpose;

/* To an estimator, a date is a number of seconds. */
enum { MODEL_NUMBERS = NUMBERS | DATES };

/* Refuses what is wrong with a model's steps, as far as that shows without reading rows. */
status chain_check(ctx *, step_list, const table *in);

/* Learns from every row of the table, and replaces it by the result, whose values are in `scratch`.
 * The table's names and levels must last as long as `keep`. */
status chain_fit(ctx *, step_list, chain_purpose, working_table *, arena *scratch, arena *keep, chain *out);

/* Replaces the table by the result. Any column of it may have gaps. */
status chain_apply(ctx *, const chain *, arena *keep, table *);

/* The schema after the first `count` stages, given that of the chain's input. */
static inline const table *chain_schema(const chain *c, const table *in, size_t count) {
    return count ? &c->stages[count - 1].schema : in;
}

status chain_persist(archive *, chain *, const table *in);

/* Sets "steps": each one's fitted attributes. */
status chain_describe(ctx *, const chain *, const table *in, cJSON *fitted);

/* For a column of the result that holds an infinity. */
status refuse_overflow(ctx *, const column *);
