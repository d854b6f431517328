/* The two steps that end every chain, for what the estimator cannot take. Imputing fills a gap with the
 * training median (the mean, in a column that had none), and coding turns a category into one-hot indicators.
 *
 * Other steps write new columns. These are carried out by the design matrix as it reads rows, because a copy
 * of a large table takes as long as a linear fit. */
#pragma once

#include "core/model/predictor.h"

/* A design matrix without rows: one feature for each column that the earlier steps leave. */
typedef struct {
    size_t count, width;
    feature *features;
    bool fills_gaps; /* of numbers; else the predictor takes them */
} implicit_steps;

/* All of a feature that follows from its column's type and the predictor's tags. */
feature implicit_feature(const column *, unsigned tags, bool had_gaps, size_t offset);

status implicit_apply(ctx *, const implicit_steps *, const table *columns, row_set rows, arena *keep,
                      design *out);

/* `schema` describes the columns that they apply to. */
status implicit_persist(archive *, implicit_steps *, const table *schema, unsigned tags);

/* What tells a sparse column's own column `k` from the others: its term, or its number as the file had it. */
span sparse_column_label(const column *, size_t k, char scratch[static NUMBER_TEXT_SIZE]);

/* Sets "feature_names": scikit-learn's name for each matrix column. */
status implicit_describe(ctx *, const implicit_steps *, const table *schema, cJSON *into);
