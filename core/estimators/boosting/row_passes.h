/* The passes over rows that each tree of boosting makes, apart from counting them into histograms. */
#pragma once

#include "core/estimators/boosting/histogram.h"

typedef struct {
    double gradients, hessians, squares; /* absolute gradients, and their squares */
} derivative_totals;

/* From doubles to gradient_sums. */
typedef struct {
    double gradient_scale, hessian_scale;
    unsigned count_bits;
} fixed_point;

enum { MOST_DIVIDED_ROWS = 4096 };

typedef struct {
    /* Unweighted, for the class `label`, given its probabilities or its log-odds. */
    void (*log_loss_derivatives)(const double *given, bool are_log_odds, const double *y, double label,
                                 size_t count, double *gradients, double *hessians);
    void (*squared_loss_derivatives)(const double *raw, const double *y, size_t count, double *gradients,
                                     double *hessians);
    derivative_totals (*total_derivatives)(const double *gradients, const double *hessians, size_t count);
    /* Writes each row's sums, and gives their total. */
    gradient_sums (*fix_derivatives)(const double *gradients, const double *hessians, size_t count,
                                     fixed_point, gradient_sums *out);
    /* Deals up to MOST_DIVIDED_ROWS rows to two sides by `goes_right[bin]`, in order. Gives how many went
     * left. */
    size_t (*divide_rows)(const uint32_t *rows, size_t count, const binned_column *,
                          const uint8_t *goes_right, uint32_t *left, uint32_t *right);
} row_pass_table;

SIMD_DECLARE(row_pass_table, row_passes)
