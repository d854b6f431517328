#include "core/estimators/svm/dual.h"

#include "core/estimators/svm/decomposition.h"
#include "core/estimators/svm/low_rank.h"
#include "core/math/kernels.h"

status dual_allocate(ctx *cx, size_t count, double epsilon, arena *keep, dual_problem *out) {
    size_t room = round_up(count, PANEL);
    double *values = TRY_NEW(cx, keep, double, 4 * room);
    *out = (dual_problem){.count = count,
                          .epsilon = epsilon,
                          .ids = TRY_NEW(cx, keep, uint32_t, count), .low = values, .high = values + room,
                                         .coef = values + 2 * room, .gradient = values + 3 * room};
    return OK;
}

status dual_subset(ctx *cx, const dual_problem *p, const uint32_t *positions, size_t count, arena *keep,
                   dual_problem *out) {
    TRY(dual_allocate(cx, count, p->epsilon, keep, out));
    for (size_t i = 0; i < count; i++) {
        size_t at = positions[i];
        out->ids[i] = p->ids[at];
        out->low[i] = p->low[at];
        out->high[i] = p->high[at];
        out->coef[i] = p->coef[at];
        out->gradient[i] = p->gradient[at];
    }
    return OK;
}

double dual_intercept(const dual_problem *p) {
    double least_rise = INFINITY, greatest_fall = -INFINITY, sum = 0, count = 0;
    for (size_t i = 0; i < p->count; i++) {
        least_rise = MIN(least_rise, p->gradient[i] + rise_term(p, i));
        greatest_fall = MAX(greatest_fall, p->gradient[i] + fall_term(p, i));
        if (is_free(p, i)) {
            sum += p->gradient[i] + rise_term(p, i);
            count++;
        }
    }
    return count > 0 ? -sum / count : -(least_rise + greatest_fall) / 2;
}

/* An interior point method costs rows x columns^2 whatever the data's scale; decomposition costs at
 * least rows^2 x columns, and far more on unscaled columns. */
static bool suits_interior(const dual_settings *s, const dual_problem *p) {
    enum { FEW_COLUMNS = 48, ROWS_PER_COLUMN = 12, MOST_COLUMNS = 1024 };
    size_t width = s->points->width;
    return s->kernel->kind == KERNEL_LINEAR && !s->points->sparse.starts && width <= MOST_COLUMNS &&
           (width <= FEW_COLUMNS || width * ROWS_PER_COLUMN <= p->count);
}

static status solve_linear(ctx *cx, const dual_settings *s, dual_problem *p, double *weights,
                           dual_outcome *out) {
    SCRATCH(tmp, cx);
    size_t width = s->points->width;
    kernel_factor factor;
    TRY(kernel_factor_allocate(cx, p->count, width, tmp, &factor));
    for (size_t i = 0; i < p->count; i++)
        copy_bytes(factor_row(&factor, i), s->points->dense + p->ids[i] * width, width * sizeof(double));
    return low_rank_solve(cx, &factor, s->max_iterations, p, weights, out);
}

status dual_solve(ctx *cx, const dual_settings *s, dual_problem *p, double *weights, dual_outcome *out) {
    if (suits_interior(s, p))
        return solve_linear(cx, s, p, weights, out);
    TRY(decomposition_solve(cx, s, p, out));
    size_t width = s->points->width;
    for (size_t i = 0; weights && i < p->count; i++)
        kernels()->add_scaled(weights, p->coef[i], s->points->dense + p->ids[i] * width, width);
    return OK;
}
