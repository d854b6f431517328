/* Sequential minimal optimisation, with pairs chosen by second-order gain (Fan, Chen and Lin, 2005).
 * Where an ill-conditioned matrix makes that crawl, it hands over to the interior point method. */
#include "core/estimators/svm/block.h"

#include <float.h>

#include "core/estimators/svm/low_rank.h"
#include "core/estimators/svm/pair_loops.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

/* A block that needs more is taken to be ill-conditioned. */
enum { ITERATIONS_PER_COEFFICIENT = 30 };

typedef struct {
    dual_problem *problem;
    block_work *work;
    slope_view view;
    double *rise, *fall;
    double least_curvature; /* stands in where a pair's is zero or negative */
} block;

static const double *matrix_row(const block *b, size_t i) {
    return b->work->matrix + i * b->view.count;
}

static void set_coefficient(block *b, size_t i, double value) {
    b->problem->coef[i] = value;
    b->rise[i] = rise_term(b->problem, i);
    b->fall[i] = fall_term(b->problem, i);
}

static status start(ctx *cx, dual_problem *p, block_work *work, arena *keep, block *b) {
    size_t padded = round_up(p->count, PANEL);
    double *values = TRY_NEW(cx, keep, double, 3 * padded), *diagonal = values + 2 * padded;
    *b = (block){p, work, {padded, p->gradient, values, values + padded, diagonal}, values, values + padded};
    double largest = 0;
    for (size_t i = 0; i < p->count; i++) {
        set_coefficient(b, i, p->coef[i]);
        diagonal[i] = matrix_row(b, i)[i];
        largest = MAX(largest, fabs(diagonal[i]));
    }
    for (size_t i = p->count; i < padded; i++) {
        b->rise[i] = INFINITY;
        b->fall[i] = -INFINITY;
    }
    b->least_curvature = fmax(4 * DBL_EPSILON * largest, 1e-100);
    return OK;
}

/* Raises i and lowers j by the best amount, stopping at a bound or at the kink at zero. */
static double step_pair(block *b, size_t i, size_t j, double slope) {
    const dual_problem *p = b->problem;
    double ceiling = p->coef[i] < 0 ? 0 : p->high[i], floor = p->coef[j] > 0 ? 0 : p->low[j];
    double room_above = ceiling - p->coef[i], room_below = p->coef[j] - floor;
    double curvature = b->view.diagonal[i] + b->view.diagonal[j] - 2 * matrix_row(b, i)[j];
    double step = MIN(slope / MAX(curvature, b->least_curvature), MIN(room_above, room_below));
    /* Rounding must not leave a coefficient a hair short of its bound. */
    double reach = step * (1 + 1e-12);
    set_coefficient(b, i, reach >= room_above ? ceiling : p->coef[i] + step);
    set_coefficient(b, j, reach >= room_below ? floor : p->coef[j] - step);
    return step;
}

/* True if there is no more to be done, and false if `iterations` were too few. */
static bool iterate(block *b, size_t iterations) {
    const pair_loop_table *loops = pair_loops();
    block_work *w = b->work;
    slope_extremes e = loops->move(&b->view, 0, w->matrix, w->matrix);
    for (; e.greatest_fall - e.least_rise > w->tolerance && w->iterations < w->max_iterations;
         w->iterations++) {
        if (iterations-- == 0)
            return false;
        size_t i = e.riser, j = loops->choose_partner(&b->view, &e, matrix_row(b, i), b->least_curvature);
        double slope = b->view.gradient[j] + b->fall[j] - e.least_rise;
        if (!(slope > 0))
            break;
        e = loops->move(&b->view, step_pair(b, i, j, slope), matrix_row(b, i), matrix_row(b, j));
    }
    return true;
}

/* Cholesky with pivoting, as far as the matrix's rank. */
static status factorise(ctx *cx, const block *b, arena *keep, kernel_factor *out) {
    SCRATCH(tmp, cx);
    size_t count = b->problem->count, stride = b->view.count;
    double *upper = TRY_COPY(cx, tmp, double, b->work->matrix, count * stride);
    pivoted_cholesky c = {count, stride, upper, TRY_RAW(cx, tmp, uint32_t, count)};
    TRY(cholesky_factor_pivoted(cx, &c, 4 * b->least_curvature));
    *out = (kernel_factor){c.rank, TRY_NEW(cx, keep, double, count * c.rank)};
    for (size_t j = 0; j < count; j++)
        for (size_t k = 0; k < MIN(j + 1, c.rank); k++)
            out->values[k * count + c.order[j]] = upper[j * stride + k];
    return OK;
}

/* Takes the trial's coefficients if they keep the sum and lower the true objective. */
static void adopt_if_better(block *b, dual_problem *trial) {
    dual_problem *p = b->problem;
    double change = 0, drift = 0, size = 0, level = dual_intercept(p);
    copy_bytes(trial->gradient, p->gradient, p->count * sizeof(double));
    for (size_t i = 0; i < p->count; i++)
        kernels()->add_scaled(trial->gradient, trial->coef[i] - p->coef[i], matrix_row(b, i), p->count);
    for (size_t i = 0; i < p->count; i++) {
        double moved = trial->coef[i] - p->coef[i];
        change += moved * ((p->gradient[i] + trial->gradient[i]) / 2 + level) +
                  p->epsilon * (fabs(trial->coef[i]) - fabs(p->coef[i]));
        drift += moved;
        size += fabs(trial->coef[i]);
    }
    if (!(change < 0 && fabs(drift) <= 1e-12 * size))
        return;
    for (size_t i = 0; i < p->count; i++) {
        set_coefficient(b, i, trial->coef[i]);
        p->gradient[i] = trial->gradient[i];
    }
}

/* Iterates for as long as the interior point method would take, and only then turns to it. */
static status solve_ill_conditioned(ctx *cx, block *b) {
    SCRATCH(tmp, cx);
    const dual_problem *p = b->problem;
    kernel_factor factor;
    TRY(factorise(cx, b, tmp, &factor));
    size_t cost = 2000 + factor.rank * factor.rank;
    if (iterate(b, cost))
        return OK;
    dual_problem trial = *p;
    trial.coef = TRY_COPY(cx, tmp, double, p->coef, p->count);
    trial.gradient = TRY_COPY(cx, tmp, double, p->gradient, p->count);
    ctx quiet = ctx_stage(cx, 0, 0);
    TRY(ctx_adopt(cx, &quiet, low_rank_solve(&quiet, &factor, SIZE_MAX, &trial, NULL, &(dual_outcome){0})));
    adopt_if_better(b, &trial);
    b->work->effort += cost;
    iterate(b, ITERATIONS_PER_COEFFICIENT * p->count);
    return OK;
}

status block_solve(ctx *cx, dual_problem *p, block_work *work) {
    SCRATCH(tmp, cx);
    block b;
    TRY(start(cx, p, work, tmp, &b));
    if (!iterate(&b, ITERATIONS_PER_COEFFICIENT * p->count) && work->convex)
        TRY(solve_ill_conditioned(cx, &b));
    work->effort += work->iterations;
    return OK;
}
