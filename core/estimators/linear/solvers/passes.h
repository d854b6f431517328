/* Parallel passes over the training matrix, in cache-sized blocks of rows. No result depends on the
 * number of threads. */
#pragma once

#include "core/estimators/linear/solvers/linear_data.h"

typedef struct {
    const linear_data *data;
    size_t first, rows;
    const double **columns; /* the dense ones, data->block_rows apart */
    double *scratch;        /* linear_pass.scratch_size values for the visitor */
} linear_block;

/* Scores and amounts are `outputs` runs of the block's rows; `coef` and `sums` are laid out as points. */

/* scores = the rows times `coef` */
void block_multiply(const linear_block *, const double *coef, size_t outputs, double *scores);

/* sums += the rows, each times its amount */
void block_accumulate(const linear_block *, const double *amounts, size_t outputs, double *sums);

/* sums += the rows' squared entries, each row times its amount */
void block_accumulate_squares(const linear_block *, const double *amounts, size_t outputs, double *sums);

typedef struct {
    status (*visit)(ctx *, const linear_block *, const void *argument, double *sums);
    const void *argument;
    size_t sum_count, scratch_size;
} linear_pass;

/* Visits the blocks. `sums` starts at zero. */
status linear_pass_run(ctx *, const linear_data *, const linear_pass *, double *sums);

/* The whole matrix times a vector, and its transpose times one. */
status linear_multiply(ctx *, const linear_data *, const double *coef, double *scores);
status linear_accumulate(ctx *, const linear_data *, const double *amounts, double *sums);

/* About how many processor cycles a pass that multiplies and accumulates takes. Solvers compare such
 * costs to choose a method. */
double pass_cost(const linear_data *, size_t outputs);

/* How a Gram matrix may fall short of the exact one. */
typedef struct {
    size_t sample; /* if not 0, it is from about this many rows, favouring the heavy ones */
    bool rough;    /* see rough_gram.h */
} gram_estimate;

typedef struct {
    size_t columns;        /* how many, from the first: the dense ones or all */
    const double *weights; /* for each row, none negative; NULL when all are 1 */
    gram_estimate estimate;
    const double *y; /* if given, X'Wy is written after the matrix */
} gram_request;

/* The upper triangle of X'WX. */
status linear_gram(ctx *, const linear_data *, gram_request, double *gram);

/* The same measure as pass_cost, for each row that linear_gram takes in. */
double gram_row_cost(const linear_data *, size_t columns);
