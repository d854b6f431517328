/* Noticing that a model is judged on rows that it learnt from. Rows are compared with the training dataset
 * itself. The model keeps no hashes of them, since trying likely values would recover the rows from those. */
#pragma once

#include "core/pipeline/pipeline.h"

typedef struct {
    size_t count;
    bool *flags;  /* for each of the judged rows, in their order */
    bool unknown; /* nothing is flagged, because the columns have too few values to tell rows apart */
} seen_rows;

/* Which of the `judged` rows have the inputs and the target of a `learnt` row. Where unrelated rows often do,
 * every other column that both tables have must agree too. */
status seen_rows_find(ctx *, const model_inputs *, test_set learnt, test_set judged, arena *keep,
                      seen_rows *out);

/* Warns "tested_on_training_rows" if a separate test dataset holds rows that were `learnt`. */
status seen_rows_review_test_dataset(ctx *, const model_inputs *, test_set learnt, test_set test);

/* Warns "repeated_rows" if copies of `train` rows flatter the outcomes of the `held_out` rows. */
status seen_rows_review_held_out(ctx *, const problem *, row_set train, row_set held_out, const outcomes *);
