#include "core/math/linalg.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/pool.h"
#include "core/base/random.h"
#include "core/math/kernels.h"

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

/* Rows that are eliminated at once. More make faster matrix products, but fewer tasks to share out. */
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

/* Exchanges rows and columns i and j, where i < j, in the upper triangle of a symmetric matrix. */
static void swap_symmetric(double *matrix, size_t size, size_t stride, size_t i, size_t j) {
    double *first = matrix + i * stride, *second = matrix + j * stride;
    SWAP(first[i], second[j]);
    cblas_dswap((int)i, first, 1, second, 1);
    cblas_dswap((int)(j - i - 1), first + stride + i, (int)stride, second + i + 1, 1);
    cblas_dswap((int)(size - j - 1), second + stride + i, (int)stride, second + stride + j, (int)stride);
}

/* LAPACK's dpstrf does the same, but cannot be cancelled. */
status cholesky_factor_pivoted(ctx *cx, pivoted_cholesky *c, double cutoff) {
    enum { PIVOTS_PER_UPDATE = 64 };
    SCRATCH(tmp, cx);
    size_t size = c->size, stride = c->stride;
    double *unexplained = TRY_RAW(cx, tmp, double, size);
    for (uint32_t j = 0; j < size; j++) {
        c->order[j] = j;
        unexplained[j] = c->matrix[j * (stride + 1)];
    }
    for (c->rank = 0; c->rank < size; c->rank++) {
        size_t j = c->rank, pending = j % PIVOTS_PER_UPDATE, best = j;
        double *corner = c->matrix + j * (stride + 1);
        for (size_t k = j + 1; k < size; k++)
            best = unexplained[k] > unexplained[best] ? k : best;
        if (!(unexplained[best] > cutoff))
            break;
        if (j > 0 && pending == 0) {
            TRY(ctx_poll(cx));
            cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, (int)(size - j), PIVOTS_PER_UPDATE, -1,
                        corner - PIVOTS_PER_UPDATE, (int)stride, 1, corner, (int)stride);
        }
        if (best > j)
            swap_symmetric(c->matrix, size, stride, j, best);
        SWAP(unexplained[j], unexplained[best]);
        SWAP(c->order[j], c->order[best]);
        *corner = sqrt(unexplained[j]);
        cblas_dgemv(CblasColMajor, CblasTrans, (int)pending, (int)(size - j - 1), -1,
                    corner + stride - pending, (int)stride, corner - pending, 1, 1, corner + stride,
                    (int)stride);
        for (size_t k = j + 1; k < size; k++) {
            double entry = c->matrix[k * stride + j] /= *corner;
            unexplained[k] -= entry * entry;
        }
    }
    return OK;
}

/* The last `count` eigenpairs, ascending, of the triangle that `side` names. It may find fewer. */
static status last_eigenvectors(ctx *cx, char side, size_t size, double *matrix, size_t count, double *values,
                                double *vectors, bool *complete) {
    enum { WORK_PER_ROW = 96, INTEGERS_PER_ROW = 10 }; /* LAPACK needs 26 and 10, and is faster with more */
    SCRATCH(tmp, cx);
    int n = (int)size, found = 0;
    double *work = TRY_RAW(cx, tmp, double, WORK_PER_ROW * size);
    int *integers = TRY_RAW(cx, tmp, int, (INTEGERS_PER_ROW + 2) * size);
    int failure =
        LAPACKE_dsyevr_work(LAPACK_COL_MAJOR, 'V', 'I', side, n, matrix, n, 0, 0, n - (int)count + 1, n, 0,
                            &found, values, vectors, n, integers + INTEGERS_PER_ROW * size, work,
                            WORK_PER_ROW * n, integers, INTEGERS_PER_ROW * n);
    *complete = !failure && (size_t)found == count;
    return ctx_poll(cx);
}

/* The same, by finding them all. It reads the lower triangle, and `diagonal`. */
static status last_of_all_eigenvectors(ctx *cx, size_t size, double *matrix, const double *diagonal,
                                       size_t count, double *values, double *vectors) {
    SCRATCH(tmp, cx);
    double *all = TRY_RAW(cx, tmp, double, size * size);
    bool complete;
    cblas_dcopy((int)size, diagonal, 1, matrix, (int)size + 1);
    TRY(last_eigenvectors(cx, 'L', size, matrix, size, values, all, &complete));
    if (!complete)
        return fail_overflowed(cx);
    memmove(values, values + size - count, count * sizeof *values);
    memcpy(vectors, all + (size - count) * size, count * size * sizeof *vectors);
    return OK;
}

status largest_eigenvectors(ctx *cx, size_t size, double *matrix, size_t count, double *values,
                            double *vectors) {
    SCRATCH(tmp, cx);
    int n = (int)size;
    /* LAPACK can lose eigenvalues that tie with the smallest one wanted, and its advice is then to find them
     * all. The first try destroys the upper triangle, so a copy waits in the lower. */
    double *diagonal = TRY_RAW(cx, tmp, double, size);
    cblas_dcopy(n, matrix, n + 1, diagonal, 1);
    mirror_triangle(matrix, size, true);
    bool complete;
    TRY(last_eigenvectors(cx, 'U', size, matrix, count, values, vectors, &complete));
    if (!complete)
        TRY(last_of_all_eigenvectors(cx, size, matrix, diagonal, count, values, vectors));
    for (size_t k = 0; k < count / 2; k++) {
        SWAP(values[k], values[count - 1 - k]);
        cblas_dswap(n, vectors + k * size, 1, vectors + (count - 1 - k) * size, 1);
    }
    return ctx_poll(cx);
}
