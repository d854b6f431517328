/* Minimises the weighted sum of (y - x . w - b)^2, plus penalties (Bjorck, Numerical Methods for
 * Least Squares Problems, 1996, chapter 2).
 *
 * The normal equations take one pass over the rows and are used wherever their conditioning
 * shows them to be safe. Otherwise the matrix is solved by QR with pivoting. Matrices too
 * large for either, and most L1 penalties, go to the iterative solvers. */
#include "core/estimators/linear/solvers/least_squares.h"

#include <float.h>

#include "core/estimators/linear/solvers/descent.h"
#include "core/estimators/linear/solvers/orthogonal.h"
#include "core/estimators/linear/solvers/rough_gram.h"
#include "core/estimators/linear/solvers/sag.h"
#include "core/math/kernels.h"

/* The most columns for which an L1 fit forms the whole Gram matrix at once, and the largest one factorised.
 */
enum { MOST_DESCENDED_AT_ONCE = 256, MOST_FACTORISED = 8192, MOST_SWEEPS = 100000 };

/* What factorising sparse columns may cost, in the units of pass_cost: a fixed part, and so many passes. */
enum { FACTORISING_COST = 20000000, FACTORISING_PASSES = 40 };

/* As a share of the objective. */
static const double GRAM_ERROR_ALLOWED = 1e-9;

static status solve_directly(ctx *cx, const squares_problem *p) {
    SCRATCH(tmp, cx);
    bool solved = false;
    if (suits_rough_gram(&p->data))
        TRY(try_rough_equations(cx, p, &solved));
    if (solved)
        return OK;
    double *equations = NULL;
    if (p->data.rows >= p->data.size) {
        TRY(normal_equations(cx, p, tmp, &equations));
        TRY(try_normal_equations(cx, p, equations, &solved));
    } else {
        TRY(try_dual_equations(cx, p, &solved));
    }
    return solved ? OK : solve_orthogonally(cx, p, equations);
}

/* A tall, narrow table needs only one pass, even with an L1 penalty. */
static status descend_on_normal_equations(ctx *cx, const squares_problem *p, const objective *o,
                                          const stopping_rule *rule) {
    const linear_data *d = &p->data;
    SCRATCH(tmp, cx);
    double *gram, value = objective_at_zero(o);
    TRY(normal_equations(cx, p, tmp, &gram));
    const double *moments = gram + d->size * d->size;
    descent m = {.size = d->size,
                 .free = 1,
                 .penalty = o->penalty,
                 .point = p->solution,
                 .gradient = TRY_NEW(cx, tmp, double, d->size),
                                     .enough = precision_wanted(rule, 1e-18) * value,
                                     .most_sweeps = iteration_limit(rule, MOST_SWEEPS)};
    kernels()->add_scaled(m.gradient, -1, moments, d->size);
    for (size_t j = 1; j < d->size; j++)
        gram[j * (d->size + 1)] += o->penalty.l2;
    mirror_triangle(gram, d->size, true);
    TRY(descend_on_gram(cx, gram, &m));
    value += (kernels()->dot(m.point, m.gradient, d->size) - kernels()->dot(m.point, moments, d->size)) / 2 +
             objective_l1_term(o, m.point);
    p->report->iterations = m.sweeps;
    p->report->converged = m.solved;
    p->report->gap = duality_gap(o, m.point, value, m.gradient);
    /* Large coefficients that cancel magnify the Gram matrix's rounding, and then only the rows can tell. */
    double reach = 0;
    for (size_t j = 0; j < d->size; j++)
        reach += fabs(m.point[j]) * sqrt(gram[j * (d->size + 1)]);
    bool trusted = DBL_EPSILON * reach * reach <= precision_wanted(rule, GRAM_ERROR_ALLOWED) * value;
    return trusted ? OK : newton_minimise(cx, o, rule, p->solution, p->report);
}

/* Sparse columns are left to conjugate gradients unless factorising costs only so many passes. */
static bool suits_factorising(const objective *o) {
    const linear_data *d = o->data;
    double side = (double)MIN(d->rows, d->size),
           allowance = FACTORISING_COST + FACTORISING_PASSES * pass_cost(d, 1);
    if (side > MOST_FACTORISED)
        return false;
    if (d->size < 2 * d->dense)
        return true;
    return (d->rows < d->size ? side * side * (double)d->size / 12
                              : hessian_cost(o, HESSIAN_WHOLE, d->rows)) < allowance;
}

static status solve(ctx *cx, squares_problem *p, const least_squares_options *options, arena *keep) {
    objective o = {.data = &p->data, .y = p->y, .outputs = 1, .penalty = options->penalty};
    const linear_data *d = &p->data;
    if (options->method != BY_FASTEST)
        return sag_minimise(cx, &o, options->method == BY_SAGA, &options->stopping, p->solution, p->report);
    if (is_smooth(o.penalty) && suits_factorising(&o))
        return solve_directly(cx, p);
    if (!is_smooth(o.penalty) && d->size <= MOST_DESCENDED_AT_ONCE && d->rows >= 4 * d->size &&
        d->rows * d->size >= FEW_ENTRIES)
        return descend_on_normal_equations(cx, p, &o, &options->stopping);
    /* On a Gram matrix, descent takes too few passes to pay for a copy. */
    if (!suits_rough_gram(d) || is_smooth(o.penalty))
        TRY(linear_data_pack(cx, keep, &p->data));
    return newton_minimise(cx, &o, &options->stopping, p->solution, p->report);
}

status least_squares_fit(ctx *cx, const samples *s, const least_squares_options *options, arena *keep,
                         predictor *out) {
    linear_model *m = out->model;
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count;
    value_summary targets = kernels()->summarize(s->y, NULL, rows);
    double y_mean = options->intercept ? fmin(fmax(targets.sum / (double)rows, targets.min), targets.max) : 0;
    double *y = TRY_RAW(cx, tmp, double, rows);
    rows_gather(rows_all(rows), s->y, NAN, y_mean, y);
    TRY(linear_model_start(cx, s, keep, out));
    squares_problem p = {.alpha = options->penalty.l2, .y = y, .report = &out->record.solver};
    TRY(linear_data_build(cx, s, free_intercept(options->intercept), tmp, &p.data));
    p.solution = TRY_NEW(cx, tmp, double, p.data.size);
    out->record.solver.rank = SIZE_MAX;
    TRY(solve(cx, &p, options, tmp));
    linear_data_export(&p.data, p.solution, 1, 0, m);
    m->intercept[0] += y_mean;
    return linear_model_finish(cx, out);
}
