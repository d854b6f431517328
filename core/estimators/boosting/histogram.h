/* Histograms of gradients, and the best split that one shows. */
#pragma once

#include "core/estimators/boosting/bins.h"
#include "core/math/simd.h"

/* Sums in fixed point: the gradient, then the hessian with a count of rows in its low bits. Whole
 * numbers add exactly, so no order of adding or subtracting them can change a model. */
typedef int64_t moments __attribute__((vector_size(16)));

enum { GRADIENT, HESSIAN };

/* What one tree's splits must satisfy, in its fixed-point units. */
typedef struct {
    int64_t count_mask, least_rows;
    double l2, least_hessian;
    double level_smoothing; /* LEVEL_SUPPORT as a hessian */
    double chance_gain;     /* what one meaningless level adds to a gain, on average */
} split_rules;

typedef struct {
    moments total;
    double lowest, highest; /* of its value, under monotonic constraints */
} split_subject;

typedef struct {
    double gain; /* 0 while there is none */
    moments left;
    uint32_t column;              /* of the binned table */
    uint32_t cut;                 /* the last bin on the left; or how many levels go there */
    bool missing_right, from_top; /* whether those levels are the last in their order */
} boosting_split;

static inline double best_value(const split_rules *r, const split_subject *s, moments m) {
    double value = -(double)m[GRADIENT] / ((double)m[HESSIAN] + r->l2);
    return MAX(s->lowest, MIN(value, s->highest));
}

typedef struct {
    double gradients, hessians, squares; /* absolute gradients, and their squares */
} derivative_totals;

typedef struct {
    /* Unweighted, for the class `label`, given its probabilities or its log-odds. */
    void (*log_loss_derivatives)(const double *given, bool are_log_odds, const double *y, double label,
                                 size_t count, double *gradients, double *hessians);
    derivative_totals (*total_derivatives)(const double *gradients, const double *hessians, size_t count);
    /* Adds `count` rows of a group to `histogram`. Row `rows[i]`, or i if that is NULL, has `ordered[i]`. */
    void (*add_rows)(const binned_column *columns, size_t column_count, const uint32_t *rows, size_t first,
                     size_t count, const moments *ordered, moments *histogram);
    /* to += from or, with `subtract`, to -= from. */
    void (*combine)(moments *to, const moments *from, size_t count, bool subtract);
    /* Improves `best` if it can, without setting its column. `direction` is the monotonic constraint. */
    void (*search_numbers)(const split_rules *, const split_subject *, const binned_column *, int direction,
                           const moments *bins, boosting_split *best);
    /* The same for a category, whose bins with enough support are listed in `order`. */
    void (*search_levels)(const split_rules *, const split_subject *, const binned_column *,
                          const uint32_t *order, size_t count, const moments *bins, boosting_split *best);
} histogram_kernel_table;

SIMD_DECLARE(histogram_kernel_table, histogram_kernels)
