/* The design matrix: the numbers that an estimator sees, as a view of a table's columns.
 * Nothing is copied to make one. Gaps are filled and categories coded as rows are read. */
#pragma once

#include "core/data/table.h"

typedef enum {
    FEATURE_NUMBER,   /* one matrix column */
    FEATURE_CATEGORY, /* one matrix column of level numbers; only for TAKES_CATEGORIES */
    FEATURE_ONE_HOT,  /* an indicator for each level, and one for missing if training had gaps */
    FEATURE_SPARSE,   /* a sparse block; only for TAKES_SPARSE */
} feature_kind;

/* One table column, and the `width` matrix columns from `offset` that stand for it. */
typedef struct {
    feature_kind kind;
    uint32_t offset, width;
    uint32_t levels; /* CATEGORY and ONE_HOT */
    bool gaps;       /* `values` may hold NaN */
    bool partial;    /* ONE_HOT, while fitting: some rows set no indicator, so they do not add up to 1 */
    const char *name;
    const column *column; /* that it reads */
    const double *values;
    const sparse_matrix *sparse;
    double fill;          /* NUMBER: what a gap reads as; NaN only for TAKES_MISSING */
    double mean;          /* NUMBER: near the training mean, and exact for a constant column */
    const double *shares; /* ONE_HOT: each indicator's training mean, which an unknown level reads as */
} feature;

typedef struct {
    const feature *features;
    size_t count; /* of features */
    size_t width; /* of the matrix */
    row_set rows;
    bool is_copy; /* the columns were made for this fit, so another copy would be the third in memory */
} design;

static inline design design_slice(const design *x, size_t from, size_t count) {
    design slice = *x;
    slice.rows = rows_slice(x->rows, from, count);
    return slice;
}

/* Which of a ONE_HOT feature's indicators `value` sets; `width` for an unknown level, which
 * never occurs among the training rows; and more than that where every indicator is 0. */
static inline uint32_t feature_indicator(const feature *f, double value) {
    return value >= 0 ? (uint32_t)value : isnan(value) ? f->levels : f->width + (value == NO_LEVEL);
}

/* A NUMBER or CATEGORY feature's value in each of `rows`. A missing or unseen level is NaN. */
void feature_read(const feature *, row_set rows, double *out);

/* The matrix written out in full: element (i, j) goes to out[i * row_step + j * column_step]. */
void design_fill(const design *, double *out, size_t row_step, size_t column_step);

/* Compressed rows of the ONE_HOT and SPARSE features and, if `with_numbers`, the rest. */
status design_compress(ctx *, const design *, bool with_numbers, arena *keep, sparse_matrix *out);

/* Linear scores, in time proportional to the non-zeros. `coef` is outputs x width, row by row;
 * out[k * rows + i] becomes intercept[k] + row i . coef[k]. */
void design_multiply(const design *, const double *coef, const double *intercept, size_t outputs,
                     double *out);

/* The view of only the `count` features listed in `chosen`. */
status design_select(ctx *, const design *, const uint32_t *chosen, size_t count, arena *keep, design *out);

/* The columns that the features read, as a table whose rows the design's `rows` pick from. */
status design_columns(ctx *, const design *, arena *keep, table *out);
