/* One fitted step: its states, and where each column of its result comes from. */
#pragma once

#include "core/model/steps/step.h"

typedef struct {
    void *state;
    uint32_t *places; /* of its outputs in the result */
    size_t made_count;
    bool replaces; /* its one output stands for its one input, which is gone */
} stage_part;

typedef struct {
    const step *step;
    const uint32_t *chosen; /* the input's columns that it works on */
    size_t chosen_count;
    stage_part *parts; /* one for each of those, or just one for a joint step */
    size_t part_count;
    table schema; /* of its result */
    uint32_t
        *carried; /* for each column of the result: its position in the input, or NOT_FOUND if it is made */
} stage;

/* What part `k` works on. `in` is the stage's input, with or without values. */
step_input stage_input(const stage *, const table *in, size_t k);

/* What a stage is fitted with, besides its input. See step_input for the last two. */
typedef struct {
    const void *params;
    size_t most_indicators;
    const struct samples *training;
} stage_setting;

/* Lists, in `inputs`, the columns of the stage's input that an output of part `k` is made from, and returns
 * how many. `inputs` has room for all that the stage works on. */
size_t stage_sources(const stage *, size_t k, size_t output, uint32_t *inputs);

/* Learns from every row of `in`. `step`, `chosen` and `chosen_count` are already set, and the names and
 * levels of `in` must last as long as `keep`. */
status stage_fit(ctx *, stage *, stage_setting, const table *in, arena *keep);

/* A table on its way through the stages. */
typedef struct {
    table table;
    const bool *spare; /* for each column, whether it may be overwritten; NULL if none may */
} working_table;

/* Starts with `rows` of a table, which is never written to. */
status working_table_start(ctx *, const table *, row_set rows, arena *keep, working_table *out);

/* Replaces the table by the stage's result, whose `missing` counts say only whether its sources had gaps.
 * `just_fitted` is NULL unless these are the rows that the stage was fitted to. */
status stage_apply(ctx *, const stage *, const stage_setting *just_fitted, arena *keep, working_table *);

/* `in` is the schema of its input. */
status stage_persist(archive *, stage *, const table *in);

/* Adds "step", "feature_names_in" and the step's own attributes. */
status stage_describe(ctx *, const stage *, const table *in, cJSON *fitted);
