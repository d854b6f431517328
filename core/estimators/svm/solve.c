/* An interior point method costs rows x columns^2 whatever the data's scale. Decomposition costs at least
 * rows^2 x columns, and on unscaled columns far more, or it fails. */
#include "core/estimators/svm/solve.h"

#include "core/estimators/svm/decomposition.h"
#include "core/estimators/svm/low_rank.h"
#include "core/math/kernels.h"

enum { FEW_COLUMNS = 48, ROWS_PER_COLUMN = 12, MOST_COLUMNS = 1024 };

static status solve_linear(ctx *cx, const dual_settings *s, dual_problem *p, double *weights,
                           dual_outcome *out) {
    SCRATCH(tmp, cx);
    size_t width = s->points->width;
    kernel_factor factor = {width, TRY_RAW(cx, tmp, double, size_product(p->count, width))};
    for (size_t i = 0; i < p->count; i++)
        for (size_t j = 0; j < width; j++)
            factor.values[j * p->count + i] = s->points->dense[p->ids[i] * width + j];
    return low_rank_solve(cx, &factor, s->max_iterations, p, weights, out);
}

status dual_solve(ctx *cx, const dual_settings *s, dual_problem *p, double *weights, dual_outcome *out) {
    size_t width = s->points->width;
    bool allows_interior =
        s->kernel->kind == KERNEL_LINEAR && !s->points->sparse.starts && width <= MOST_COLUMNS;
    if (allows_interior && (width <= FEW_COLUMNS || width * ROWS_PER_COLUMN <= p->count))
        return solve_linear(cx, s, p, weights, out);
    SCRATCH(tmp, cx);
    const double *first_gradient = TRY_COPY(cx, tmp, double, p->gradient, p->count);
    TRY(decomposition_solve(cx, s, p, out));
    if (allows_interior && !out->converged && out->iterations < s->max_iterations) {
        memset(p->coef, 0, p->count * sizeof *p->coef);
        copy_bytes(p->gradient, first_gradient, p->count * sizeof *p->gradient);
        return solve_linear(cx, s, p, weights, out);
    }
    for (size_t i = 0; weights && i < p->count; i++)
        kernels()->add_scaled(weights, p->coef[i], s->points->dense + p->ids[i] * width, width);
    return OK;
}
