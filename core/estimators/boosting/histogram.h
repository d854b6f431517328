/* Histograms of gradients, and the best split that one shows. */
#pragma once

#include "core/estimators/boosting/bins.h"
#include "core/math/simd.h"

/* The sums over some rows, in fixed point. Whole numbers add exactly, so no order of adding or subtracting
 * them can change a model, and one vector addition updates all three:
 *
 *     [GRADIENT]  | the sum of the gradients, times gradient_scale                  |
 *     [HESSIAN]   | the sum of the hessians, times hessian_scale  | how many rows   |
 *                 63                                     count_bits                 0
 *
 * count_bits is just enough for all the training rows, so the count never carries into the hessian, and is
 * too small to matter when the whole word is read as the hessian. */
typedef int64_t gradient_sums __attribute__((vector_size(16)));

enum { GRADIENT, HESSIAN };

/* What one tree's splits must satisfy, in its fixed-point units. */
typedef struct {
    int64_t count_mask, least_rows;
    double l2, least_hessian;
    double level_smoothing; /* LEVEL_SUPPORT as a hessian */
    double chance_gain;     /* what one meaningless level adds to a gain, on average */
} split_rules;

typedef struct {
    gradient_sums total;
    double lowest, highest; /* of its value, under monotonic constraints */
} node_totals;

typedef struct {
    double gain; /* 0 while there is none */
    gradient_sums left;
    uint32_t column;              /* of the binned table */
    uint32_t cut;                 /* the last bin on the left; or how many levels go there */
    bool missing_right, from_top; /* whether those levels are the last in their order */
} boosting_split;

static inline double best_value(const split_rules *r, const node_totals *s, gradient_sums m) {
    double value = -(double)m[GRADIENT] / ((double)m[HESSIAN] + r->l2);
    return MAX(s->lowest, MIN(value, s->highest));
}

typedef struct {
    /* Adds `count` rows of a group to `histogram`. Row `rows[i]`, or i if that is NULL, has `ordered[i]`. */
    void (*add_rows)(const binned_column *columns, size_t column_count, const uint32_t *rows, size_t first,
                     size_t count, const gradient_sums *ordered, gradient_sums *histogram);
    /* to += from or, with `subtract`, to -= from. */
    void (*combine)(gradient_sums *to, const gradient_sums *from, size_t count, bool subtract);
    /* Improves `best` if it can, without setting its column. `direction` is the monotonic constraint. Unless
     * `draw` is 0, only the one cut that it picks is tried. */
    void (*search_numbers)(const split_rules *, const node_totals *, const binned_column *, int direction,
                           uint64_t draw, const gradient_sums *bins, boosting_split *best);
    /* The same for a category, whose bins with enough support are listed in `order`. */
    void (*search_levels)(const split_rules *, const node_totals *, const binned_column *,
                          const uint32_t *order, size_t count, const gradient_sums *bins,
                          boosting_split *best);
} histogram_kernel_table;

SIMD_DECLARE(histogram_kernel_table, histogram_kernels)
