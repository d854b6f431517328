/* Outputs for training rows from models that did not learn from them. They show how a model does on new rows
 * without using up the held-out ones. The folds follow the split, and the outcomes carry the rows' weights.
 */
#pragma once

#include "core/pipeline/model.h"

enum { OUT_OF_FOLD_FITS = 5 };

/* Fits the recipe to each fold of `rows`. With forward folds, the earliest rows get no output and are left
 * out. `format` is that of the model that learns from all of them. E_INVALID if a fold cannot be fitted. */
status out_of_fold_score(ctx *, const recipe *, const problem *, row_set rows, const output_format *format,
                         arena *keep, outcomes *out);

/* The same from `outputs`, which has output_width values for each of `rows`, NaN where there are none. */
status out_of_fold_gather(ctx *, const problem *, row_set rows, const double *outputs,
                          const output_format *format, arena *keep, outcomes *out);

/* Gives a pipeline that was fitted to `rows` the problem's threshold. A rule is solved on `scores`, which are
 * first made if they have no rows. */
status out_of_fold_set_threshold(ctx *, const recipe *, const problem *, row_set rows, arena *keep,
                                 outcomes *scores, output_format *format);

/* For a model that stored none: repeats its request on `data`, its own dataset. Else E_CONFLICT. */
status out_of_fold_of_model(ctx *, const model *, const table *data, arena *keep, outcomes *out);
