/* Minimises the weighted sum of (y - x . w - b)^2, plus penalties (Bjorck, Numerical Methods for
 * Least Squares Problems, 1996, chapter 2).
 *
 * The normal equations take one pass over the rows and are used wherever their condition number
 * shows them to be safe. Otherwise the matrix is reduced by QR and solved by SVD. Matrices too
 * large for either, and most L1 penalties, go to the iterative solvers. */
#include "core/estimators/linear/least_squares.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

#include "core/estimators/linear/dependent_columns.h"
#include "core/estimators/linear/descent.h"
#include "core/estimators/linear/hessian.h"
#include "core/estimators/linear/rough_gram.h"
#include "core/estimators/linear/row_span.h"
#include "core/estimators/linear/sag.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

enum {
    MOST_DESCENDED_AT_ONCE = 256,
    MOST_SWEEPS = 100000,
    MOST_FACTORISED = 8192,
    QR_PANEL = 32,
    FEW_ENTRIES = 100000
};

/* Clearances (see linalg.h): above the first the normal equations are accurate as they are,
 * and above the second they are after refinement. */
static const double WELL_CONDITIONED = 1e-4, REFINABLE = 1e-10;

typedef struct {
    linear_data data;
    double alpha;
    const double *y; /* less its mean, when there is an intercept */
    double *solution;
    solver_report *report;
} problem;

static const double *weights_from(const problem *p, size_t first) {
    return p->data.samples->weights ? p->data.samples->weights + first : NULL;
}

/* X'WX and then X'Wy. */
static status normal_equations(ctx *cx, const problem *p, arena *keep, double **gram) {
    const linear_data *d = &p->data;
    *gram = TRY_RAW(cx, keep, double, d->size *(d->size + 1));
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

/* How much of column j is rounding error in the stored values, given the rows' total weight. */
static double column_noise(const linear_data *d, size_t j, double total_weight) {
    return j < d->dense ? DBL_EPSILON * fabs(d->shift[j]) * sqrt(total_weight) : 0;
}

static int refinements(const linear_data *d, double clearance) {
    return (clearance < WELL_CONDITIONED || d->rows * d->size < FEW_ENTRIES) +
           (clearance < WELL_CONDITIONED * WELL_CONDITIONED);
}

/* `error` receives the squared size of the correction, in the Gram matrix's norm. */
static status refine(ctx *cx, const problem *p, const cholesky *factor, double *error) {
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
static status solve_normal_equations(ctx *cx, const problem *p, double *gram, arena *keep, cholesky *factor,
                                     double *clearance) {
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

static status try_normal_equations(ctx *cx, const problem *p, const double *equations, bool *solved) {
    SCRATCH(tmp, cx);
    double *gram = TRY_COPY(cx, tmp, double, equations, p->data.size *(p->data.size + 1)), clearance, error;
    cholesky factor;
    TRY(solve_normal_equations(cx, p, gram, tmp, &factor, &clearance));
    *solved = clearance > 0;
    for (int round = 0; *solved && round < refinements(&p->data, clearance); round++)
        TRY(refine(cx, p, &factor, &error));
    return OK;
}

/* Refines until the error left, at the pace so far, is what well conditioned exact equations would leave. */
static status try_rough_equations(ctx *cx, const problem *p, bool *solved) {
    const double enough = pow(DBL_EPSILON / WELL_CONDITIONED, 2), slowest_pace = 0.05;
    SCRATCH(tmp, cx);
    size_t size = p->data.size;
    double *gram = TRY_RAW(cx, tmp, double, size *(size + 1)), clearance;
    cholesky factor;
    TRY(rough_gram(cx, &p->data, p->y, gram));
    ctx_progress(cx, 0.4);
    TRY(solve_normal_equations(cx, p, gram, tmp, &factor, &clearance));
    if (clearance * sqrt((double)size) < ROUGH_LEAST_EIGENVALUE)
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
static status correct_duals(ctx *cx, const problem *p, const cholesky *factor, const double *level,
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
static status try_dual_equations(ctx *cx, const problem *p, bool *solved) {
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

/* Rows of the matrix with y as a last column, each times the square root of its weight. */
static void fill_weighted(const problem *p, size_t first, size_t rows, double *out) {
    const linear_data *d = &p->data;
    linear_data_gather(d, rows_slice(source_rows(d), first, rows), out, rows);
    memset(out + d->dense * rows, 0, (d->size - d->dense) * rows * sizeof *out);
    for (size_t i = 0; d->sparse.rows && i < rows; i++)
        for (size_t at = d->sparse.starts[first + i]; at < d->sparse.starts[first + i + 1]; at++)
            out[d->sparse.indices[at] * rows + i] = d->sparse.values[at];
    memcpy(out + p->data.size * rows, p->y + first, rows * sizeof *out);
    const double *weights = weights_from(p, first);
    for (size_t i = 0; weights && i < rows; i++)
        cblas_dscal((int)p->data.size + 1, sqrt(weights[i]), out + i, (int)rows);
}

/* Folds more rows into the triangular factor `r`. They are destroyed. */
static status absorb_rows(ctx *cx, size_t size, double *r, double *rows, size_t count, bool triangular) {
    SCRATCH(tmp, cx);
    int n = (int)size, panel = MIN(QR_PANEL, n);
    double *reflectors = TRY_RAW(cx, tmp, double, 2 * size * QR_PANEL);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)count, n, triangular ? n : 0, panel, r, n, rows, (int)count,
                        reflectors, panel, reflectors + size * QR_PANEL);
    return OK;
}

static status absorb_block(ctx *cx, const linear_block *b, const void *argument, double *r) {
    fill_weighted(argument, b->first, b->rows, b->scratch);
    return absorb_rows(cx, b->data->size + 1, r, b->scratch, b->rows, false);
}

static status absorb_factor(ctx *cx, const void *argument, double *r, double *other) {
    size_t size = ((const problem *)argument)->data.size + 1;
    return absorb_rows(cx, size, r, other, size, true);
}

/* The weighted matrix and y after an orthogonal change of rows which leaves the intercept's column
 * with only its first entry. The rows below are then exactly centred. */
typedef struct {
    size_t stride;
    double *values;
} reduced;

static status reduce_tall(ctx *cx, const problem *p, double *equations, arena *keep, reduced *out) {
    size_t size = p->data.size + 1;
    linear_pass pass = {.visit = absorb_block,
                        .argument = p,
                        .sum_count = size * size,
                        .scratch_size = size * p->data.block_rows,
                        .merge = absorb_factor};
    *out = (reduced){.stride = size, .values = TRY_NEW(cx, keep, double, size *size)};
    bool found = false;
    if (p->data.rows * size >= FEW_ENTRIES && size > 2)
        TRY(reduce_dependent_columns(cx, &p->data, equations, out->values, &found));
    return found ? OK : linear_pass_run(cx, &p->data, &pass, out->values);
}

static status reduce_wide(ctx *cx, const problem *p, arena *keep, reduced *out) {
    int rows = (int)p->data.rows, columns = (int)p->data.size;
    double *values = TRY_RAW(cx, keep, double, size_product(p->data.rows, p->data.size + 1)), scale;
    *out = (reduced){.stride = p->data.rows, .values = values};
    fill_weighted(p, 0, p->data.rows, values);
    LAPACKE_dlarfg_work(rows, values, values + 1, 1, &scale);
    double first = values[0];
    values[0] = 1;
    LAPACKE_dlarfx_work(LAPACK_COL_MAJOR, 'L', rows, columns, values, scale, values + rows, rows,
                        TRY_RAW(cx, keep, double, p->data.size));
    values[0] = first;
    return OK;
}

/* The centred part of a reduced problem. */
typedef struct {
    size_t rows, columns, stride;
    const double *matrix, *y;
} centred;

static centred centred_part(const problem *p, const reduced *r) {
    size_t skipped = has_free_intercept(&p->data);
    return (centred){.rows = r->stride - skipped,
                     .columns = p->data.size - 1,
                     .stride = r->stride,
                     .matrix = r->values + r->stride + skipped,
                     .y = r->values + p->data.size * r->stride + skipped};
}

/* The penalty becomes sqrt(alpha) I, as extra rows of a tall matrix or extra columns of a wide one. */
static status solve_by_svd(ctx *cx, const problem *p, const reduced *r) {
    SCRATCH(tmp, cx);
    centred c = centred_part(p, r);
    bool wide = c.rows < c.columns;
    size_t extra = p->alpha > 0 ? MIN(c.rows, c.columns) : 0;
    size_t rows = c.rows + (wide ? 0 : extra), columns = c.columns + (wide ? extra : 0);
    double *matrix = TRY_NEW(cx, tmp, double, size_product(rows, columns)),
           *target = TRY_NEW(cx, tmp, double, rows);
    double *norms = TRY_NEW(cx, tmp, double, columns), *noise = TRY_NEW(cx, tmp, double, columns);
    double *solution = TRY_RAW(cx, tmp, double, columns);
    memcpy(target, c.y, c.rows * sizeof *target);
    for (size_t j = 0; j < c.columns; j++) {
        memcpy(matrix + j * rows, c.matrix + j * c.stride, c.rows * sizeof *matrix);
        /* Measured before centring, so that what centring leaves of a constant column stays tiny. */
        norms[j] = LAPACKE_dlange_work(LAPACK_COL_MAJOR, 'F', (int)r->stride, 1,
                                       r->values + (j + 1) * r->stride, (int)r->stride, NULL);
        noise[j] = column_noise(&p->data, j + 1, r->values[0] * r->values[0]);
    }
    for (size_t i = 0; i < extra; i++) {
        size_t j = wide ? c.columns + i : i;
        matrix[j * rows + (wide ? i : c.rows + i)] = sqrt(p->alpha);
        norms[j] = hypot(norms[j], sqrt(p->alpha));
    }
    TRY(solve_least_norm(cx, &(least_squares_system){rows, columns, matrix, target, norms, noise}, solution,
                         &p->report->rank));
    memcpy(p->solution + 1, solution, c.columns * sizeof *solution);
    return OK;
}

static status solve_directly(ctx *cx, const problem *p) {
    const linear_data *d = &p->data;
    bool tall = d->rows >= d->size, solved = false;
    SCRATCH(tmp, cx);
    double *equations = NULL;
    if (suits_rough_gram(d))
        TRY(try_rough_equations(cx, p, &solved));
    if (solved)
        return OK;
    if (tall) {
        TRY(normal_equations(cx, p, tmp, &equations));
        TRY(try_normal_equations(cx, p, equations, &solved));
    } else {
        TRY(try_dual_equations(cx, p, &solved));
    }
    if (solved)
        return OK;
    reduced r = {0};
    TRY(tall ? reduce_tall(cx, p, equations, tmp, &r) : reduce_wide(cx, p, tmp, &r));
    centred c = centred_part(p, &r);
    TRY(solve_by_svd(cx, p, &r));
    if (has_free_intercept(d)) {
        double explained = cblas_ddot((int)c.columns, r.values + r.stride, (int)r.stride, p->solution + 1, 1);
        p->solution[0] = (r.values[d->size * r.stride] - explained) / r.values[0];
    }
    return OK;
}

/* A tall, narrow table needs only one pass, even with an L1 penalty. */
static status descend_on_normal_equations(ctx *cx, const problem *p, const objective *o,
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
    return OK;
}

/* Sparse columns are left to conjugate gradients unless factorising costs only so many passes. */
static bool suits_factorising(const objective *o) {
    const linear_data *d = o->data;
    double side = (double)MIN(d->rows, d->size), allowance = 2e7 + 40 * pass_cost(d, 1);
    if (side > MOST_FACTORISED)
        return false;
    if (d->size < 2 * d->dense)
        return true;
    return (d->rows < d->size ? side * side * (double)d->size / 12
                              : hessian_cost(o, HESSIAN_WHOLE, d->rows)) < allowance;
}

static status solve(ctx *cx, problem *p, const least_squares_options *options, arena *keep) {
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
                         linear_model *out) {
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count;
    value_summary targets = kernels()->summarize(s->y, NULL, rows);
    double y_mean = options->intercept ? fmin(fmax(targets.sum / (double)rows, targets.min), targets.max) : 0;
    double *y = TRY_RAW(cx, tmp, double, rows);
    rows_gather(rows_all(rows), s->y, NAN, y_mean, y);
    TRY(linear_model_start(cx, s, keep, out));
    problem p = {.alpha = options->penalty.l2, .y = y, .report = &out->report};
    TRY(linear_data_build(cx, s, free_intercept(options->intercept), tmp, &p.data));
    p.solution = TRY_NEW(cx, tmp, double, p.data.size);
    out->report.rank = SIZE_MAX;
    TRY(solve(cx, &p, options, tmp));
    linear_data_export(&p.data, p.solution, 1, 0, out);
    out->intercept[0] += y_mean;
    return linear_model_finish(cx, out);
}
