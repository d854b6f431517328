/* Rows of a dataset that a stored model is tried on, with the right answer for each. */
#pragma once

#include "core/pipeline/model.h"

typedef struct {
    const pipeline *pipeline;
    const table *data;
    row_set rows;
    const double *y;          /* for every row of `data`, numbered as the model numbers its classes */
    const labels *all_labels; /* as in outcomes */
} trial;

/* Every row of `data` that has a target. */
status trial_of_table(ctx *, const model *, const table *data, arena *keep, trial *out);

/* The dataset that holds the model's held-out or training rows; NULL if the model names none. */
const char *trial_dataset(const model *, bool held_out);

/* Those rows of that dataset, found by splitting it again. E_CONFLICT if it is plainly another. */
status trial_of_part(ctx *, const model *, const table *data, bool held_out, arena *keep, trial *out);

/* Keeps at most `count` rows, chosen at random. */
status trial_sample(ctx *, trial *, size_t count, uint64_t seed, arena *keep);

status trial_score(ctx *, const trial *, arena *keep, outcomes *out);
