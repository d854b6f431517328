/* Comparing two models on the same rows: those of a dataset that neither learnt from, or live ones. */
#pragma once

#include "core/monitor/live_outcomes.h"
#include "core/monitor/paired_difference.h"
#include "core/pipeline/evaluation_set.h"

/* The stored things that a job can reach, beyond its own dataset. */
typedef struct job_sources {
    repository *models, *datasets;
    prediction_log *log;
} job_sources;

#define USUAL_CONFIDENCE 0.95

typedef struct {
    const char *ids[2];
    const model *models[2];
    const char *scoring; /* NULL for the default */
    double confidence;
    uint64_t seed;

    /* Filled by comparison_pair_rows or comparison_pair_live. */
    paired_outcomes pairs;
    size_t rows_left_out;
    const char *group;  /* the column whose groups are resampled whole, or NULL */
    size_t time_blocks; /* how many blocks of time are resampled whole instead, or 0 */
} comparison;

/* Whether the two models predict the same thing, and the scoring suits both. */
status comparison_check(ctx *, const comparison *);

/* Scores both on `data`, less the rows that either learnt from. With `second_held_out`, only on the rows that
 * the second held out, which `data` must hold. Unless `group` is set, the models' splits give it, or the time
 * to cut blocks by. There may be no rows left. */
status comparison_pair_rows(ctx *, repository *datasets, const table *data, bool second_held_out, arena *keep,
                            comparison *);

/* Pairs the recorded predictions that were given the same outcome. An id's rows stay together, within blocks
 * of time if the times allow. */
status comparison_pair_live(ctx *, prediction_log *, const entry *const entries[static 2], time_window,
                            arena *keep, comparison *);

/* Sets {scoring, rows, rows_left_out, group, time_blocks, confidence, models, difference, better}. `*winner`
 * is as paired_difference_winner gives it. */
status comparison_describe(ctx *, const comparison *, cJSON *into, int *winner);
