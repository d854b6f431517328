#include "core/estimators/linear/solvers/orthogonal.h"

#include <cblas.h>
#include <lapacke.h>

#include "core/estimators/linear/solvers/dependent_columns.h"
#include "core/math/qr.h"

/* Rows of the matrix with y as a last column, each times the square root of its weight. */
static void read_weighted(const void *problem, size_t first, size_t count, double *out) {
    const squares_problem *p = problem;
    linear_data_weighted_rows(&p->data, p->data.samples->weights, p->y, first, count, out);
}

/* The weighted matrix and y after an orthogonal change of rows which leaves the intercept's column
 * with only its first entry. The rows below are then exactly centred. */
typedef struct {
    size_t stride;
    double *values;
} reduced;

static status reduce_tall(ctx *cx, const squares_problem *p, double *equations, arena *keep, reduced *out) {
    size_t size = p->data.size + 1;
    *out = (reduced){.stride = size, .values = TRY_NEW(cx, keep, double, size * size)};
    bool found = false;
    if (p->data.rows * size >= FEW_ENTRIES && size > 2)
        TRY(reduce_dependent_columns(cx, &p->data, equations, out->values, &found));
    return found ? OK : qr_of_rows(cx, &(streamed_matrix){p->data.rows, size, read_weighted, p}, out->values);
}

static status reduce_wide(ctx *cx, const squares_problem *p, arena *keep, reduced *out) {
    int rows = (int)p->data.rows, columns = (int)p->data.size;
    double *values = TRY_RAW(cx, keep, double, size_product(p->data.rows, p->data.size + 1)), scale;
    *out = (reduced){.stride = p->data.rows, .values = values};
    read_weighted(p, 0, p->data.rows, values);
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

static centred centred_part(const squares_problem *p, const reduced *r) {
    size_t skipped = has_free_intercept(&p->data);
    return (centred){.rows = r->stride - skipped,
                     .columns = p->data.size - 1,
                     .stride = r->stride,
                     .matrix = r->values + r->stride + skipped,
                     .y = r->values + p->data.size * r->stride + skipped};
}

/* The penalty becomes sqrt(alpha) I, as extra rows of a tall matrix or extra columns of a wide one. */
static status solve_reduced(ctx *cx, const squares_problem *p, const reduced *r) {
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

status solve_orthogonally(ctx *cx, const squares_problem *p, double *equations) {
    const linear_data *d = &p->data;
    SCRATCH(tmp, cx);
    reduced r = {0};
    TRY(equations ? reduce_tall(cx, p, equations, tmp, &r) : reduce_wide(cx, p, tmp, &r));
    TRY(solve_reduced(cx, p, &r));
    if (has_free_intercept(d)) {
        double explained =
            cblas_ddot((int)d->size - 1, r.values + r.stride, (int)r.stride, p->solution + 1, 1);
        p->solution[0] = (r.values[d->size * r.stride] - explained) / r.values[0];
    }
    return OK;
}
