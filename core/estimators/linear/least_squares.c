/* Minimises the weighted sum of (y - x . w - b)^2, plus alpha |w|^2 (Bjorck, Numerical Methods for
 * Least Squares Problems, 1996, chapter 2).
 *
 * The normal equations take one pass over the rows and are used wherever their condition number
 * shows them to be safe. Otherwise the matrix is reduced by QR and solved by SVD. */
#include "core/estimators/linear/least_squares.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

#include "core/math/kernels.h"
#include "core/math/linalg.h"

enum { MOST_SPARSE_FACTORISED = 1024, MOST_FACTORISED = 8192, QR_PANEL = 32, FEW_ENTRIES = 100000 };

/* Reciprocal condition numbers: above the first the normal equations are accurate as they are,
 * and above the second they are after refinement. */
static const double WELL_CONDITIONED = 1e-4, REFINABLE = 1e-10;

typedef struct {
    linear_data data;
    double alpha;
    const double *y; /* less its mean, when there is an intercept */
    double *solution;
} problem;

static const double *weights_from(const problem *p, size_t first) {
    return p->data.samples->weights ? p->data.samples->weights + first : NULL;
}

/* The sums are X'Wy and then X'WX. */
static status add_normal_equations(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const problem *p = argument;
    const double *weights = weights_from(p, b->first), *y = p->y + b->first;
    if (weights)
        kernels()->multiply(b->scratch, y, weights, b->rows);
    block_accumulate(b, weights ? b->scratch : y, sums);
    block_add_gram(b, b->rows, weights, 1, b->scratch, sums + p->data.size, p->data.size);
    return OK;
}

/* A category's indicators add up to the intercept's column, and in the shortest solution their
 * coefficients add up to zero. Penalising that sum changes nothing but removes the singularity. */
static void pin_indicator_sums(const linear_data *d, double *gram) {
    for (const feature *f = d->x.features; d->intercept && f < d->x.features + d->x.count; f++) {
        if (f->kind != FEATURE_ONE_HOT)
            continue;
        double *corner = gram + (1 + f->offset) * (d->size + 1), least = INFINITY;
        for (size_t j = 0; j < f->width; j++)
            least = corner[j * (d->size + 1)] > 0 ? fmin(least, corner[j * (d->size + 1)]) : least;
        for (size_t j = 0; j < f->width; j++)
            for (size_t i = 0; i <= j; i++)
                if (corner[i * (d->size + 1)] > 0 && corner[j * (d->size + 1)] > 0)
                    corner[j * d->size + i] += least;
    }
}

/* How much of column j is rounding error in the stored values, given the rows' total weight. */
static double column_noise(const linear_data *d, size_t j, double total_weight) {
    return j < d->dense ? DBL_EPSILON * fabs(d->shift[j]) * sqrt(total_weight) : 0;
}

static status refine(ctx *cx, const problem *p, const cholesky *factor) {
    SCRATCH(tmp, cx);
    objective o = {.data = &p->data, .y = p->y, .loss = losses()->squared, .outputs = 1, .l2 = p->alpha};
    double value, *gradient = TRY_RAW(cx, tmp, double, p->data.size);
    TRY(objective_evaluate(cx, &o, p->solution, (second_order){0}, &value, gradient));
    cholesky_solve(factor, gradient);
    kernels()->add_scaled(p->solution, -1, gradient, p->data.size);
    return OK;
}

static status try_normal_equations(ctx *cx, const problem *p, bool *solved) {
    const linear_data *d = &p->data;
    SCRATCH(tmp, cx);
    linear_pass pass = {.visit = add_normal_equations,
                        .argument = p,
                        .sum_count = d->size * (d->size + 1),
                        .scratch_size = d->dense * d->block_rows};
    double *sums = TRY_RAW(cx, tmp, double, pass.sum_count), *gram = sums + d->size;
    TRY(linear_pass_run(cx, d, &pass, sums));
    ctx_progress(cx, 0.5);
    pin_indicator_sums(d, gram);
    double needed = REFINABLE;
    for (size_t j = 1; j < d->size; j++) {
        double *diagonal = &gram[j * (d->size + 1)], noise = column_noise(d, j, gram[0]);
        /* Squares of tiny values underflow, and would pass for a constant column. */
        bool underflowed = *diagonal < DBL_MIN / DBL_EPSILON && sums[j] != 0;
        *diagonal += p->alpha;
        needed = fmax(needed, underflowed && p->alpha == 0 ? INFINITY
                              : *diagonal > 0              ? 100 * noise * noise / *diagonal
                                                           : 0);
    }
    cholesky factor;
    double condition = cholesky_factor(&factor, d->size, gram, TRY_RAW(cx, tmp, double, d->size), 0);
    if (!(*solved = condition > needed))
        return OK;
    memcpy(p->solution, sums, d->size * sizeof *sums);
    cholesky_solve(&factor, p->solution);
    if (condition < WELL_CONDITIONED || d->rows * d->size < FEW_ENTRIES)
        TRY(refine(cx, p, &factor));
    return condition < WELL_CONDITIONED * WELL_CONDITIONED ? refine(cx, p, &factor) : OK;
}

/* Rows of the matrix with y as a last column, each times the square root of its weight. */
static void fill_weighted(const problem *p, size_t first, size_t rows, double *out) {
    linear_data_fill(&p->data, first, rows, out, rows);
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

static status reduce_tall(ctx *cx, const problem *p, arena *keep, reduced *out) {
    size_t size = p->data.size + 1;
    linear_pass pass = {.visit = absorb_block,
                        .argument = p,
                        .sum_count = size * size,
                        .scratch_size = size * p->data.block_rows,
                        .merge = absorb_factor};
    *out = (reduced){.stride = size, .values = TRY_RAW(cx, keep, double, size *size)};
    return linear_pass_run(cx, &p->data, &pass, out->values);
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
    size_t skipped = p->data.intercept;
    return (centred){.rows = r->stride - skipped,
                     .columns = p->data.size - 1,
                     .stride = r->stride,
                     .matrix = r->values + r->stride + skipped,
                     .y = r->values + p->data.size * r->stride + skipped};
}

/* With more columns than rows: w = X'(XX' + alpha I)^-1 y. */
static status try_dual_equations(ctx *cx, const problem *p, const centred *c, bool *solved) {
    SCRATCH(tmp, cx);
    int m = (int)c->rows, n = (int)c->columns;
    double *gram = TRY_RAW(cx, tmp, double, c->rows * c->rows), *dual = TRY_NEW(cx, tmp, double, c->rows);
    double *residual = TRY_RAW(cx, tmp, double, c->rows), *coef = p->solution + 1;
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, m, n, 1, c->matrix, (int)c->stride, 0, gram, m);
    for (size_t i = 0; i < c->rows; i++)
        gram[i * (c->rows + 1)] += p->alpha;
    cholesky factor;
    *solved = cholesky_factor(&factor, c->rows, gram, TRY_RAW(cx, tmp, double, c->rows), 0) > REFINABLE;
    for (int round = 0; *solved && round < 3; round++) {
        for (size_t i = 0; i < c->rows; i++)
            residual[i] = c->y[i] - p->alpha * dual[i];
        cblas_dgemv(CblasColMajor, CblasNoTrans, m, n, -1, c->matrix, (int)c->stride, coef, 1, 1, residual,
                    1);
        cholesky_solve(&factor, residual);
        kernels()->add_scaled(dual, 1, residual, c->rows);
        cblas_dgemv(CblasColMajor, CblasTrans, m, n, 1, c->matrix, (int)c->stride, residual, 1, 1, coef, 1);
    }
    return OK;
}

/* The penalty becomes sqrt(alpha) I, as extra rows of a tall matrix or extra columns of a wide one. */
static status solve_by_svd(ctx *cx, const problem *p, const reduced *r) {
    SCRATCH(tmp, cx);
    centred c = centred_part(p, r);
    bool wide = c.rows < c.columns;
    size_t extra = p->alpha > 0 ? MIN(c.rows, c.columns) : 0, rank;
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
                         &rank));
    memcpy(p->solution + 1, solution, c.columns * sizeof *solution);
    return OK;
}

static status solve_directly(ctx *cx, const problem *p) {
    const linear_data *d = &p->data;
    bool tall = d->rows >= d->size, solved = false;
    if (tall)
        TRY(try_normal_equations(cx, p, &solved));
    if (solved)
        return OK;
    SCRATCH(tmp, cx);
    reduced r;
    TRY(tall ? reduce_tall(cx, p, tmp, &r) : reduce_wide(cx, p, tmp, &r));
    centred c = centred_part(p, &r);
    if (!tall && c.rows > 0)
        TRY(try_dual_equations(cx, p, &c, &solved));
    if (!solved)
        TRY(solve_by_svd(cx, p, &r));
    if (d->intercept) {
        double explained = cblas_ddot((int)c.columns, r.values + r.stride, (int)r.stride, p->solution + 1, 1);
        p->solution[0] = (r.values[d->size * r.stride] - explained) / r.values[0];
    }
    return OK;
}

status least_squares_fit(ctx *cx, const samples *s, double alpha, bool intercept, const stopping_rule *rule,
                         arena *keep, linear_model *out) {
    SCRATCH(tmp, cx);
    size_t rows = s->x.rows.count;
    double *y = TRY_RAW(cx, tmp, double, rows);
    double y_mean = intercept ? kernels()->summarize(s->y, NULL, rows).sum / (double)rows : 0;
    rows_gather(rows_all(rows), s->y, NAN, y_mean, y);
    problem p = {.alpha = alpha, .y = y};
    TRY(linear_data_build(cx, s, intercept, tmp, &p.data));
    TRY(linear_model_start(cx, s, keep, out));
    if (p.data.size - p.data.dense > MOST_SPARSE_FACTORISED || MIN(rows, p.data.size) > MOST_FACTORISED) {
        objective o = {.data = &p.data, .y = y, .loss = losses()->squared, .outputs = 1, .l2 = alpha};
        TRY(newton_fit(cx, &o, rule, 0, out));
    } else {
        p.solution = TRY_NEW(cx, tmp, double, p.data.size);
        TRY(solve_directly(cx, &p));
        linear_data_export(&p.data, p.solution, 0, out);
    }
    out->intercept[0] += y_mean;
    return linear_model_finish(cx, out);
}
