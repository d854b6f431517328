/* The columns that a model takes, as its training rows had them, and matching a table to them. */
#pragma once

#include "core/base/archive.h"
#include "core/data/profile.h"
#include "core/io/source.h"
#include "core/pipeline/level_lookup.h"

typedef struct {
    double min, max;
    double typical; /* the mean, or the commonest level */
} input_range;

/* A column's count of gaps, where another library's file does not give it. */
#define GAPS_UNKNOWN MAX_ROWS

typedef struct {
    table schema; /* its levels and missing counts are those of the training rows */
    input_range *ranges;
    level_lookup *lookups; /* made from the schema, not stored */
} model_inputs;

/* `profiles` are of the training rows. Their level counts are renumbered to suit the new schema. */
status inputs_fit(ctx *, const table *features, column_profile *profiles, arena *keep, model_inputs *out);

/* Makes `out` the model's columns of `data`, found by name, in the model's order and with its types
 * and level numbers. A text column keeps the levels of `data`. It borrows from `data` wherever nothing has
 * to change. */
status inputs_bind(ctx *, const model_inputs *, const table *data, arena *keep, table *out);

/* The same, but marks in `faults` the rows that it cannot read. With NULL it refuses them. */
status inputs_bind_marking(ctx *, const model_inputs *, const table *data, row_fault *faults, arena *keep,
                           table *out);

/* The column of `data` that input j is read from; NULL if it has none. */
const column *inputs_source(const model_inputs *, const table *data, size_t j);

status inputs_persist(archive *, model_inputs *);

/* [{name, type, missing, levels or min and max, typical}] */
status inputs_describe(ctx *, const model_inputs *, cJSON *into);
