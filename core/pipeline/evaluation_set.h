/* Rows of a dataset that a stored model is evaluated on, with the right answer for each. */
#pragma once

#include "core/pipeline/model.h"
#include "core/pipeline/seen_rows.h"

typedef struct {
    const pipeline *pipeline;
    const table *data;
    row_set rows;
    const double *y;          /* for every row of `data`, numbered as the model numbers its classes */
    const labels *all_labels; /* as in outcomes */
    const double *weights;    /* like `y`; NULL unless the model has weights and `data` has their column */
    scorer purpose;           /* what the model is for */
} evaluation_set;

/* What the model is for, and so is judged by. */
scorer model_purpose(const ctx *, const model *, arena *keep);

/* Every row of `data` that has a target, but for those of weight 0. */
status evaluation_set_of_table(ctx *, const model *, const table *data, arena *keep, evaluation_set *out);

/* The dataset that holds the model's held-out or training rows; NULL if the model names none. */
const char *evaluation_set_dataset(const model *, bool held_out);

/* Those rows of that dataset, as the model recorded them. E_CONFLICT if they cannot be found. */
status evaluation_set_of_part(ctx *, const model *, const table *data, bool held_out, arena *keep,
                              evaluation_set *out);

/* Which of the set's rows the model learnt from, by their values. `training_table` is its own dataset. */
status evaluation_set_find_seen(ctx *, const evaluation_set *, const model *, const table *training_table,
                                arena *keep, seen_rows *out);

/* Removes each row i that has dropped[i]. */
status evaluation_set_drop(ctx *, evaluation_set *, const bool *dropped, arena *keep);

/* Keeps at most `count` rows, chosen at random. */
status evaluation_set_sample(ctx *, evaluation_set *, size_t count, uint64_t seed, arena *keep);

status evaluation_set_score(ctx *, const evaluation_set *, arena *keep, outcomes *out);
