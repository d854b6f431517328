#include "core/estimators/linear/solvers/normal_equations.h"

#include <float.h>

#include "core/estimators/linear/solvers/objective.h"
#include "core/estimators/linear/solvers/rough_gram.h"
#include "core/estimators/linear/solvers/row_span.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

/* Clearances (see linalg.h): above the first the normal equations are accurate as they are, and above the
 * second they are after refinement. */
static const double WELL_CONDITIONED = 1e-4, REFINABLE = 1e-10;

status normal_equations(ctx *cx, const squares_problem *p, arena *keep, double **gram) {
    const linear_data *d = &p->data;
    *gram = TRY_RAW(cx, keep, double, d->size * (d->size + 1));
    TRY(linear_gram(cx, d, (gram_request){.columns = d->size, .weights = d->samples->weights, .y = p->y},
                    *gram));
    ctx_progress(cx, 0.5);
    return OK;
}

/* A category's indicators add up to the intercept's column, and in the shortest solution their
 * coefficients add up to zero. Penalising that sum changes nothing but removes the singularity. */
static void pin_indicator_sums(const linear_data *d, double *gram) {
    for (size_t c = 0; has_free_intercept(d) && c < d->category_count; c++) {
        column_range levels = d->categories[c];
        double *corner = gram + levels.first * (d->size + 1), least = INFINITY;
        for (size_t j = 0; j < levels.count; j++)
            least = fmin(least, corner[j * (d->size + 1)]);
        for (size_t j = 0; j < levels.count; j++)
            for (size_t i = 0; i <= j; i++)
                corner[j * d->size + i] += least;
    }
}

double column_noise(const linear_data *d, size_t j, double total_weight) {
    return j < d->dense ? DBL_EPSILON * fabs(d->shift[j]) * sqrt(total_weight) : 0;
}

static int refinements(const linear_data *d, double clearance) {
    return (clearance < WELL_CONDITIONED || d->rows * d->size < FEW_ENTRIES) +
           (clearance < WELL_CONDITIONED * WELL_CONDITIONED);
}

/* `error` receives the squared size of the correction, in the Gram matrix's norm. */
static status refine(ctx *cx, const squares_problem *p, const cholesky *factor, double *error) {
    SCRATCH(tmp, cx);
    size_t size = p->data.size;
    objective o = {.data = &p->data, .y = p->y, .outputs = 1, .penalty = {.l2 = p->alpha}};
    double value, *gradient = TRY_RAW(cx, tmp, double, size + 1);
    TRY(objective_evaluate(cx, &o, p->solution, &value, gradient, TRY_RAW(cx, tmp, double, p->data.rows)));
    double *step = TRY_COPY(cx, tmp, double, gradient, size);
    cholesky_solve(factor, step);
    kernels()->add_scaled(p->solution, -1, step, size);
    *error = kernels()->dot(gradient, step, size);
    return OK;
}

/* Factorises `gram` in place and solves once. `clearance` is 0 where the columns' own rounding would be
 * fitted. */
static status solve_normal_equations(ctx *cx, const squares_problem *p, double *gram, arena *keep,
                                     cholesky *factor, double *clearance) {
    const linear_data *d = &p->data;
    const double *sums = gram + d->size * d->size;
    p->report->rank = d->size - 1 - (has_free_intercept(d) ? d->category_count : 0);
    pin_indicator_sums(d, gram);
    double needed = REFINABLE;
    for (size_t j = 1; j < d->size; j++) {
        double *diagonal = &gram[j * (d->size + 1)], noise = column_noise(d, j, gram[0]);
        /* Squares of tiny values underflow, and would pass for a constant column. */
        bool underflowed = *diagonal < DBL_MIN / DBL_EPSILON && sums[j] != 0;
        p->report->rank -= *diagonal == 0;
        *diagonal += p->alpha;
        needed = fmax(needed, underflowed && p->alpha == 0 ? INFINITY
                              : *diagonal > 0              ? 100 * noise * noise / *diagonal
                                                           : 0);
    }
    double *scale = TRY_RAW(cx, keep, double, d->size);
    TRY(cholesky_factor_measured(cx, factor, d->size, gram, scale, clearance));
    if (*clearance > needed)
        cholesky_solve(factor, memcpy(p->solution, sums, d->size * sizeof *sums));
    else
        *clearance = 0;
    return OK;
}

status try_normal_equations(ctx *cx, const squares_problem *p, const double *equations, bool *solved) {
    SCRATCH(tmp, cx);
    double *gram = TRY_COPY(cx, tmp, double, equations, p->data.size * (p->data.size + 1)), clearance, error;
    cholesky factor;
    TRY(solve_normal_equations(cx, p, gram, tmp, &factor, &clearance));
    *solved = clearance > 0;
    for (int round = 0; *solved && round < refinements(&p->data, clearance); round++)
        TRY(refine(cx, p, &factor, &error));
    return OK;
}

/* Refines until the error left, at the pace so far, is what well conditioned exact equations would leave. */
status try_rough_equations(ctx *cx, const squares_problem *p, bool *solved) {
    const double enough = pow(DBL_EPSILON / WELL_CONDITIONED, 2), slowest_pace = 0.05;
    SCRATCH(tmp, cx);
    size_t size = p->data.size;
    double *gram = TRY_RAW(cx, tmp, double, size * (size + 1)), clearance;
    cholesky factor;
    TRY(rough_gram(cx, &p->data, rows_all(p->data.rows), p->data.samples->weights, p->y, gram));
    ctx_progress(cx, 0.4);
    TRY(solve_normal_equations(cx, p, gram, tmp, &factor, &clearance));
    if (!rough_gram_is_trusted(clearance, size))
        return OK;
    double whole = kernels()->dot(p->solution, gram + size * size, size), error = whole, pace = 0;
    while (!*solved && pace < slowest_pace) {
        double before = error;
        TRY(refine(cx, p, &factor, &error));
        pace = error / before;
        *solved = error / whole * pace <= enough;
    }
    return OK;
}

/* Improves `duals`, and with them the solution. `level` solves the equations for a column of ones, and
 * a free intercept takes as much of that as keeps the duals' sum at zero. */
static status correct_duals(ctx *cx, const squares_problem *p, const cholesky *factor, const double *level,
                            bool from_zero, double *duals) {
    const linear_data *d = &p->data;
    SCRATCH(tmp, cx);
    double *change = TRY_NEW(cx, tmp, double, d->rows);
    if (!from_zero)
        TRY(linear_multiply(cx, d, p->solution, change));
    for (size_t i = 0; i < d->rows; i++)
        change[i] = p->y[i] - change[i] - p->alpha / sample_weight(d->samples, i) * duals[i];
    cholesky_solve(factor, change);
    if (has_free_intercept(d)) {
        double shift =
            kernels()->summarize(change, NULL, d->rows).sum / kernels()->summarize(level, NULL, d->rows).sum;
        kernels()->add_scaled(change, -shift, level, d->rows);
        p->solution[0] += shift;
    }
    kernels()->add_scaled(duals, 1, change, d->rows);
    return add_row_combination(cx, d, change, 1, p->solution);
}

/* With more columns than rows: w = X'a, where (XX' + alpha / W) a + b = y. */
status try_dual_equations(ctx *cx, const squares_problem *p, bool *solved) {
    const linear_data *d = &p->data;
    SCRATCH(tmp, cx);
    double *matrix = TRY_RAW(cx, tmp, double, d->rows * d->rows), lift;
    double *level = TRY_RAW(cx, tmp, double, d->rows), *duals = TRY_NEW(cx, tmp, double, d->rows);
    TRY(row_products(cx, d, matrix, &lift));
    for (size_t i = 0; i < d->rows; i++) {
        matrix[i * (d->rows + 1)] += p->alpha / sample_weight(d->samples, i);
        level[i] = 1;
    }
    cholesky factor;
    double clearance, *scale = TRY_RAW(cx, tmp, double, d->rows);
    TRY(cholesky_factor_measured(cx, &factor, d->rows, matrix, scale, &clearance));
    if (!(*solved = clearance > REFINABLE && kernels()->summarize(factor.scale, NULL, d->rows).min > 0))
        return OK;
    p->report->rank = d->rows - has_free_intercept(d);
    cholesky_solve(&factor, level);
    for (int round = 0; round <= refinements(d, clearance); round++)
        TRY(correct_duals(cx, p, &factor, level, round == 0, duals));
    return OK;
}
