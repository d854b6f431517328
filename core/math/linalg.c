#include "core/math/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

/* Singular values below this share of the largest count as zero. */
static const double RANK_CUTOFF = 1e-12;

status linalg_start(ctx *cx) {
    if (openblas_get_parallel() != OPENBLAS_THREAD)
        return fail(cx, E_INTERNAL,
                    "This OpenBLAS is not its pthread flavour; the others give wrong results or ignore the "
                    "thread limit. Install libopenblas0-pthread.");
    openblas_set_num_threads(1);
    return OK;
}

const char *linalg_kernel_name(void) {
    return openblas_get_corename();
}

static void scale_to_unit_diagonal(cholesky *c, size_t size, double *matrix, double *scale, double damping) {
    *c = (cholesky){.size = size, .stride = size, .factor = matrix, .scale = scale};
    for (size_t j = 0; j < size; j++) {
        double *column = matrix + j * size;
        scale[j] = column[j] > 0 ? 1 / sqrt(column[j]) : column[j] * 0;
        for (size_t i = 0; i < j; i++)
            column[i] = column[i] * scale[i] * scale[j];
        column[j] = 1 + damping;
    }
}

/* A NaN anywhere reaches the last pivot. */
static bool factor_block(double *corner, size_t size, size_t stride) {
    return size == 0 || (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', (int)size, corner, (int)stride) == 0 &&
                         isfinite(corner[(size - 1) * (stride + 1)]));
}

bool cholesky_factor(cholesky *c, size_t size, double *matrix, double *scale, double damping) {
    scale_to_unit_diagonal(c, size, matrix, scale, damping);
    return factor_block(matrix, size, size);
}

enum { PANEL = 192 };

/* One step of the blocked factorisation: the panel of rows from `first`, and the columns after it. */
typedef struct {
    double *matrix;
    size_t size, first;
} elimination;

static status solve_panel(ctx *cx, void *argument, size_t task) {
    const elimination *e = argument;
    size_t from = e->first + (task + 1) * PANEL;
    double *rows = e->matrix + e->first;
    cblas_dtrsm(CblasColMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, PANEL,
                (int)MIN(PANEL, e->size - from), 1, rows + e->first * e->size, (int)e->size,
                rows + from * e->size, (int)e->size);
    return OK;
}

/* The tallest columns go first, which evens out the threads' shares. */
static status update_panel(ctx *cx, void *argument, size_t task) {
    const elimination *e = argument;
    size_t next = e->first + PANEL, from = (divide_up(e->size, PANEL) - 1 - task) * PANEL;
    int n = (int)e->size, count = (int)MIN(PANEL, e->size - from);
    double *columns = e->matrix + from * e->size;
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, (int)(from - next), count, PANEL, -1,
                e->matrix + next * e->size + e->first, n, columns + e->first, n, 1, columns + next, n);
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, count, PANEL, -1, columns + e->first, n, 1,
                columns + from, n);
    return OK;
}

static status factor_in_panels(ctx *cx, double *matrix, size_t size, bool *definite) {
    *definite = true;
    for (elimination e = {matrix, size, 0}; *definite && e.first < size; e.first += PANEL) {
        *definite = factor_block(matrix + e.first * (size + 1), MIN(PANEL, size - e.first), size);
        size_t later = *definite ? divide_up(size - e.first, PANEL) - 1 : 0;
        TRY(parallel_for(cx, later, solve_panel, &e));
        TRY(parallel_for(cx, later, update_panel, &e));
    }
    return OK;
}

void mirror_triangle(double *matrix, size_t size, bool downwards) {
    enum { TILE = 16 };
    size_t from_step = downwards ? 1 : size, to_step = downwards ? size : 1;
    for (size_t first = 0; first < size; first += TILE)
        for (size_t j = first; j < size; j++)
            for (size_t i = first; i < MIN(first + TILE, j); i++)
                matrix[i * to_step + j * from_step] = matrix[i * from_step + j * to_step];
}

status cholesky_factor_damped(ctx *cx, cholesky *c, size_t size, double *matrix, double *scale) {
    for (size_t j = 0; j < size; j++)
        if (!isfinite(matrix[j * (size + 1)]))
            return fail_overflowed(cx);
    scale_to_unit_diagonal(c, size, matrix, scale, 0);
    mirror_triangle(matrix, size, true);
    for (int exponent = -14; exponent <= 0; exponent += 2) {
        for (size_t j = 0; j < size; j++)
            matrix[j * (size + 1)] = 1 + pow(10, exponent);
        bool definite;
        TRY(factor_in_panels(cx, matrix, size, &definite));
        if (definite)
            return OK;
        mirror_triangle(matrix, size, false);
    }
    return fail_overflowed(cx);
}

static void substitute_forwards(const cholesky *c, double *vector) {
    for (size_t j = 0; j < c->size; j++) {
        const double *column = c->factor + j * c->stride;
        vector[j] = (vector[j] - kernels()->dot(column, vector, j)) / column[j];
    }
}

static void substitute_backwards(const cholesky *c, double *vector) {
    for (size_t j = c->size; j-- > 0;) {
        const double *column = c->factor + j * c->stride;
        vector[j] /= column[j];
        kernels()->add_scaled(vector, -vector[j], column, j);
    }
}

void cholesky_solve(const cholesky *c, double *vector) {
    kernels()->multiply(vector, vector, c->scale, c->size);
    substitute_forwards(c, vector);
    cholesky_solve_upper(c, vector);
}

void cholesky_solve_upper(const cholesky *c, double *vector) {
    substitute_backwards(c, vector);
    kernels()->multiply(vector, vector, c->scale, c->size);
}

/* Inverse iteration from a random start, which is soon within a small factor. */
static double least_eigenvalue(const cholesky *c, double *vector) {
    enum { ROUNDS = 3 };
    rng random = rng_stream(0, 0);
    for (size_t j = 0; j < c->size; j++)
        vector[j] = rng_uniform(&random) - 0.5;
    double before = 0;
    for (int round = 0; round < ROUNDS; round++) {
        before = kernels()->dot(vector, vector, c->size);
        substitute_forwards(c, vector);
        substitute_backwards(c, vector);
    }
    return sqrt(before / kernels()->dot(vector, vector, c->size));
}

status cholesky_factor_measured(ctx *cx, cholesky *c, size_t size, double *matrix, double *scale,
                                double *clearance) {
    SCRATCH(tmp, cx);
    double *vector = TRY_RAW(cx, tmp, double, size);
    bool definite;
    scale_to_unit_diagonal(c, size, matrix, scale, 0);
    TRY(factor_in_panels(cx, matrix, size, &definite));
    *clearance = definite ? fmax(0, least_eigenvalue(c, vector) / sqrt((double)size)) : 0;
    return OK;
}

/* Closing the gap leaves one entry below each later diagonal, which plane rotations clear. */
void cholesky_remove(cholesky *c, size_t index) {
    c->size--;
    for (size_t j = index; j < c->size; j++) {
        memcpy(c->factor + j * c->stride, c->factor + (j + 1) * c->stride, (j + 2) * sizeof *c->factor);
        c->scale[j] = c->scale[j + 1];
    }
    for (size_t j = index; j < c->size; j++) {
        double *corner = c->factor + j * (c->stride + 1), length = hypot(corner[0], corner[1]);
        cblas_drot((int)(c->size - j), corner, (int)c->stride, corner + 1, (int)c->stride, corner[0] / length,
                   corner[1] / length);
    }
}

static status check_lapack(ctx *cx, int info) {
    return info == 0 ? OK : fail(cx, E_NUMERIC, "The least-squares fit broke down; scale the features.");
}

/* The directions that the data determines, in scaled units: `directions` . solution = `amounts`. */
typedef struct {
    size_t rank;
    double *directions; /* columns x rank */
    double *amounts;
} row_space;

static status find_row_space(ctx *cx, const least_squares_system *s, arena *keep, row_space *out) {
    size_t m = s->rows, n = s->columns, k = MIN(m, n);
    SCRATCH(tmp, cx);
    double *u = TRY_RAW(cx, tmp, double, m * k), *vt = TRY_RAW(cx, tmp, double, k * n);
    double *singular = TRY_RAW(cx, tmp, double, k), work_size;
    int *indices = TRY_RAW(cx, tmp, int, 8 * k);
    TRY(check_lapack(cx, LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'S', (int)m, (int)n, s->matrix, (int)m,
                                             singular, u, (int)m, vt, (int)k, &work_size, -1, indices)));
    double *work = TRY_RAW(cx, tmp, double, (size_t)work_size);
    TRY(check_lapack(cx,
                     LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, 'S', (int)m, (int)n, s->matrix, (int)m, singular,
                                         u, (int)m, vt, (int)k, work, (int)work_size, indices)));
    *out =
        (row_space){.directions = TRY_RAW(cx, keep, double, n * k), .amounts = TRY_RAW(cx, keep, double, k)};
    for (size_t i = 0; i < k; i++) {
        double *direction = out->directions + out->rank * n, noise = 0;
        for (size_t j = 0; j < n; j++) {
            direction[j] = vt[i + j * k];
            noise = s->norms[j] > 0 ? hypot(noise, direction[j] * s->noise[j] / s->norms[j]) : noise;
        }
        if (singular[i] > fmax(RANK_CUTOFF * fmax(singular[0], 1), noise))
            out->amounts[out->rank++] = kernels()->dot(u + i * m, s->target, m) / singular[i];
    }
    return OK;
}

/* The shortest solution in the columns' own units. Householder's method stays accurate on columns
 * of very different sizes if the largest come first (Powell and Reid, 1969). */
static status shortest_solution(ctx *cx, const least_squares_system *s, const row_space *space,
                                double *solution) {
    size_t n = s->columns, rank = space->rank;
    SCRATCH(tmp, cx);
    double *sizes = TRY_RAW(cx, tmp, double, n), *sorted = TRY_NEW(cx, tmp, double, n);
    uint32_t *order = TRY_RAW(cx, tmp, uint32_t, n);
    for (uint32_t j = 0; j < n; j++) {
        sizes[j] = -s->norms[j];
        order[j] = j;
    }
    TRY(sort_reals(cx, sizes, order, n));
    double *basis = TRY_RAW(cx, tmp, double, n * rank), *reflectors = TRY_RAW(cx, tmp, double, rank);
    for (size_t i = 0; i < rank; i++)
        for (size_t j = 0; j < n; j++)
            basis[i * n + j] = space->directions[i * n + order[j]] * s->norms[order[j]];
    int *pivots = TRY_NEW(cx, tmp, int, rank);
    TRY(check_lapack(cx,
                     LAPACKE_dgeqp3(LAPACK_COL_MAJOR, (int)n, (int)rank, basis, (int)n, pivots, reflectors)));
    for (size_t i = 0; i < rank; i++)
        sorted[i] = space->amounts[pivots[i] - 1];
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)rank, basis, (int)n, sorted, 1);
    TRY(check_lapack(cx, LAPACKE_dormqr(LAPACK_COL_MAJOR, 'L', 'N', (int)n, 1, (int)rank, basis, (int)n,
                                        reflectors, sorted, (int)n)));
    for (size_t j = 0; j < n; j++)
        solution[order[j]] = sorted[j];
    return OK;
}

/* Scales the matrix and returns how many columns take part. */
static status scale_columns(ctx *cx, const least_squares_system *s, size_t *used) {
    *used = 0;
    for (size_t j = 0; j < s->columns; j++) {
        double *column = s->matrix + j * s->rows;
        for (size_t i = 0; i < s->rows; i++)
            column[i] = s->norms[j] > 0 ? column[i] / s->norms[j] : 0;
        TRY(check_lapack(cx, !isfinite(s->norms[j] + kernels()->dot(column, column, s->rows))));
        *used += s->norms[j] > 0;
    }
    return OK;
}

status solve_least_norm(ctx *cx, const least_squares_system *s, double *solution, size_t *rank) {
    size_t n = s->columns, used;
    memset(solution, 0, n * sizeof *solution);
    *rank = 0;
    if (size_product(s->rows, n) > INT32_MAX / 8)
        return fail(cx, E_TOO_LARGE, "A %zu by %zu system is too large to factorise; use fewer features.",
                    s->rows, n);
    TRY(scale_columns(cx, s, &used));
    if (used == 0 || s->rows == 0)
        return OK;
    SCRATCH(tmp, cx);
    row_space space;
    TRY(find_row_space(cx, s, tmp, &space));
    *rank = space.rank;
    if (space.rank > 0 && space.rank < used)
        TRY(shortest_solution(cx, s, &space, solution));
    /* In scaled units the directions are orthonormal, so one correction makes the fit exact. */
    for (size_t j = 0; j < n; j++)
        solution[j] *= s->norms[j];
    for (size_t i = 0; i < space.rank; i++) {
        const double *direction = space.directions + i * n;
        kernels()->add_scaled(solution, space.amounts[i] - kernels()->dot(direction, solution, n), direction,
                              n);
    }
    for (size_t j = 0; j < n; j++)
        solution[j] = s->norms[j] > 0 ? solution[j] / s->norms[j] : 0;
    return OK;
}
