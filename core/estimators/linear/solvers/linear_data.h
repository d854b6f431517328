/* The training matrix as linear solvers see it.
 *
 * Its columns are, in order: a constant (zero if there is no intercept); the number features; and
 * the one-hot and sparse columns that are not empty, kept as compressed rows. With a free intercept
 * the numbers are centred, so that an offset such as a timestamp's costs no precision.
 *
 * A solver works in these coordinates. With several outputs, a point holds all of the first
 * column's coefficients, then all of the second's. linear_data_export converts it. */
#pragma once

#include "core/estimators/linear/linear_fit.h"

typedef struct {
    enum { INTERCEPT_NONE, INTERCEPT_FREE, INTERCEPT_PENALISED } kind;
    double constant; /* the value of the first column */
} intercept_rule;

static inline intercept_rule free_intercept(bool wanted) {
    return (intercept_rule){wanted ? INTERCEPT_FREE : INTERCEPT_NONE, wanted};
}

/* As in LIBLINEAR: the coefficient of one more feature, whose value is `scaling`. */
static inline intercept_rule penalised_intercept(bool wanted, double scaling) {
    return wanted ? (intercept_rule){INTERCEPT_PENALISED, scaling} : free_intercept(false);
}

typedef struct {
    size_t first, count;
} column_range;

typedef struct {
    const samples *samples;
    intercept_rule intercept;
    size_t rows;
    size_t size;              /* all columns */
    size_t dense;             /* the constant and the numbers */
    const feature **numbers;  /* for each dense column but the first */
    double *shift;            /* what was subtracted from each dense column */
    uint32_t *origin;         /* each column's place in the model */
    sparse_matrix sparse;     /* indexed by column; no rows if there are only dense columns */
    column_range *categories; /* the indicators of each one-hot feature */
    size_t category_count;
    size_t block_rows;           /* how many rows a pass takes at a time */
    size_t block_step;           /* a pass visits one block in this many */
    double *packed;              /* the dense columns, block by block; NULL reads them from the table */
    const struct row_span *span; /* set if the columns stand in for a wider table's; see row_span.h */
} linear_data;

/* Where the rows are in the columns that `numbers` point to. */
static inline row_set source_rows(const linear_data *d) {
    return d->span ? rows_all(d->rows) : d->samples->x.rows;
}

static inline bool has_free_intercept(const linear_data *d) {
    return d->intercept.kind == INTERCEPT_FREE;
}

/* The first column that penalties apply to. */
static inline size_t first_penalised(const linear_data *d) {
    return d->intercept.kind != INTERCEPT_PENALISED;
}

static inline size_t sparse_entries(const linear_data *d) {
    return d->sparse.rows ? d->sparse.starts[d->rows] : 0;
}

status linear_data_build(ctx *, const samples *, intercept_rule, arena *keep, linear_data *out);

/* Copies the dense columns into the order that passes read them in: worth it for more than a few. */
status linear_data_pack(ctx *, arena *keep, linear_data *);

/* The view of only the ascending columns `chosen`, which start with 0. */
status linear_data_select(ctx *, const linear_data *, const uint32_t *chosen, size_t count, arena *keep,
                          linear_data *out);

/* Writes dense column j of the table's `rows`; or all of them, `stride` apart. */
void linear_data_column(const linear_data *, size_t j, row_set rows, double *out);
void linear_data_gather(const linear_data *, row_set rows, double *out, size_t stride);

/* Starts to fetch what linear_data_column will read. `j` is not 0. */
void linear_data_prefetch(const linear_data *, size_t j, row_set rows);

/* Writes every column of `count` rows, and then `y` if it is given. Each row is multiplied by the square root
 * of its weight, unless `weights` is NULL. */
void linear_data_weighted_rows(const linear_data *, const double *weights, const double *y, size_t first,
                               size_t count, double *out);

/* The sparse columns as the rows of a matrix; the dense ones are left empty. */
status linear_data_transpose(ctx *, const linear_data *, arena *keep, sparse_matrix *out);

/* Stores a point as the model's `outputs` outputs from `first_output`. */
void linear_data_export(const linear_data *, const double *point, size_t outputs, size_t first_output,
                        linear_model *);

double total_weight(const samples *);
