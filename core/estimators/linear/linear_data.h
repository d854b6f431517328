/* The training matrix as linear solvers see it, streamed in cache-sized blocks of rows.
 *
 * Its columns are, in order: ones (zeros if there is no intercept); the number features, centred so
 * that an offset such as a timestamp's costs no precision; and the one-hot and sparse features, kept
 * as compressed rows. A solver works in these coordinates and converts with linear_data_export. */
#pragma once

#include "core/estimators/linear/linear_model.h"

typedef struct {
    const samples *samples;
    design x;              /* the features in the order above, without the ones */
    const uint32_t *order; /* where each of them stands in samples->x */
    bool intercept;
    size_t rows;
    size_t size;          /* all columns */
    size_t dense;         /* the ones and the number features */
    double *shift;        /* what was subtracted from each column */
    sparse_matrix sparse; /* its index j is column j + 1; no rows if every feature is a number */
    size_t block_rows;
} linear_data;

status linear_data_build(ctx *, const samples *, bool intercept, arena *keep, linear_data *out);

/* Stores `solution`, of data->size values, as output `k` of the model. */
void linear_data_export(const linear_data *, const double *solution, size_t k, linear_model *);

/* Writes `count` rows from `first` in full, column by column, `stride` apart. */
void linear_data_fill(const linear_data *, size_t first, size_t count, double *out, size_t stride);

typedef struct {
    const linear_data *data;
    size_t first, rows;
    const double **columns; /* the dense ones, data->block_rows apart */
    double *scratch;        /* linear_pass.scratch_size values for the visitor */
} linear_block;

/* out[i] = row i . coef */
void block_multiply(const linear_block *, const double *coef, double *out);

/* sums += the rows, each times its entry in `amounts` */
void block_accumulate(const linear_block *, const double *amounts, double *sums);

/* sums += the rows' squared entries, each row times its entry in `amounts` */
void block_accumulate_squares(const linear_block *, const double *amounts, double *sums);

/* Adds `scale` times the weighted outer products of the block's first `rows` rows to the upper
 * triangle of `gram`. `weights` are NULL or not negative. `spare` holds dense x block_rows values. */
void block_add_gram(const linear_block *, size_t rows, const double *weights, double scale, double *spare,
                    double *gram, size_t gram_stride);

typedef struct {
    status (*visit)(ctx *, const linear_block *, const void *argument, double *sums);
    const void *argument;
    size_t sum_count, scratch_size;
    /* Optional: folds one part's sums into another's, in place of adding them. */
    status (*merge)(ctx *, const void *argument, double *sums, double *other);
} linear_pass;

/* Visits every block, in parallel. `sums` starts at zero, and does not depend on the thread count. */
status linear_pass_run(ctx *, const linear_data *, const linear_pass *, double *sums);
