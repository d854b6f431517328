/* Tall matrices are reduced a block of rows at a time (Demmel, Grigori, Hoemmen and Langou, 2012). The
 * shortest least squares solution comes from a complete orthogonal decomposition (Golub and Van Loan, Matrix
 * Computations, chapter 5). */
#include "core/math/qr.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/math/block_sums.h"
#include "core/math/kernels.h"
#include "core/math/sort.h"

/* A matrix with more columns than WIDE is reflected in larger panels, which is faster there, and takes in
 * fewer rows at a time, so that a cancel is soon noticed. */
enum { WIDE = 256, NARROW_PANEL = 8, WIDE_PANEL = 32, WIDE_BLOCK_ROWS = 128, MOST_PARTS = 16 };

/* Each pivot reads the whole matrix. This many entries are read between checks for a cancel. */
enum { ENTRIES_PER_STEP = 1 << 28 };

/* A column is dependent if the others explain all but this share of its norm. */
static const double RANK_CUTOFF = 1e-12;

/* Folds `count` rows into the triangular factor `r`, and destroys them. */
static status absorb(ctx *cx, size_t size, double *r, size_t r_stride, double *rows, size_t count,
                     size_t rows_stride) {
    SCRATCH(tmp, cx);
    size_t panel = MIN(size > WIDE ? WIDE_PANEL : NARROW_PANEL, size);
    double *work = TRY_RAW(cx, tmp, double, 2 * size * panel);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)count, (int)size, 0, (int)panel, r, (int)r_stride, rows,
                        (int)rows_stride, work, (int)panel, work + size * panel);
    return ctx_poll(cx);
}

status qr_merge(ctx *cx, size_t size, double *r, double *other) {
    for (size_t first = 0; first < size; first += WIDE_BLOCK_ROWS) {
        size_t corner = first * (size + 1), left = size - first;
        TRY(absorb(cx, left, r + corner, size, other + corner, MIN(WIDE_BLOCK_ROWS, left), size));
    }
    return OK;
}

static size_t block_rows(const streamed_matrix *m) {
    return m->columns > WIDE ? WIDE_BLOCK_ROWS : QR_BLOCK_ROWS;
}

static status absorb_block(ctx *cx, const void *argument, size_t block, double *rows, double *r) {
    const streamed_matrix *m = argument;
    size_t first = block * block_rows(m), count = MIN(block_rows(m), m->rows - first);
    m->read(m->argument, first, count, rows);
    return absorb(cx, m->columns, r, m->columns, rows, count, count);
}

static status absorb_part(ctx *cx, const void *source, double *r, double *other) {
    return qr_merge(cx, ((const streamed_matrix *)source)->columns, r, other);
}

status qr_of_rows(ctx *cx, const streamed_matrix *m, double *r) {
    size_t blocks = divide_up(m->rows, block_rows(m));
    /* The parts' factors stay small beside the matrix. */
    size_t parts = clamp_size(MIN(blocks, divide_up(m->rows, 4 * m->columns)), 1, MOST_PARTS);
    block_sum job = {blocks,
                     parts,
                     .sum_count = m->columns * m->columns,
                     .scratch_size = block_rows(m) * m->columns,
                     .add_block = absorb_block,
                     .argument = m,
                     .merge = absorb_part,
                     .reports_progress = true};
    return sum_blocks(cx, &job, r);
}

/* QR with column pivoting, in LAPACK's layout: R on and above the diagonal, and Q's reflectors below. */
typedef struct {
    int rows, columns, rank;
    double *matrix, *reflector_scales;
    int *order; /* the column that each of R's came from */
} pivoted_qr;

/* One panel of LAPACK's dgeqp3, for which LAPACKE has no wrapper. */
void dlaqps_(const int *rows, const int *columns, const int *done, const int *wanted, int *taken,
             double *matrix, const int *stride, int *order, double *reflector_scales, double *norms,
             double *exact_norms, double *work, double *updates, const int *updates_stride);

/* Factorises q->matrix, as far as the first pivot that is not above `cutoff`. */
static status factor_with_pivots(ctx *cx, double cutoff, arena *keep, pivoted_qr *q) {
    size_t rows = (size_t)q->rows, columns = (size_t)q->columns;
    int steps = MIN(q->rows, q->columns);
    int panel = (int)clamp_size(ENTRIES_PER_STEP / (rows * columns), 1, WIDE_PANEL);
    q->reflector_scales = TRY_RAW(cx, keep, double, columns);
    q->order = TRY_RAW(cx, keep, int, columns);
    double *norms = TRY_RAW(cx, keep, double, 2 * columns), work[WIDE_PANEL];
    double *updates = TRY_RAW(cx, keep, double, WIDE_PANEL * columns);
    for (size_t j = 0; j < columns; j++) {
        q->order[j] = (int)j;
        norms[j] = norms[columns + j] = cblas_dnrm2(q->rows, q->matrix + j * rows, 1);
    }
    for (int done = 0, taken; q->rank == done && done < steps; done += taken) {
        TRY(ctx_poll(cx));
        int left = q->columns - done, wanted = MIN(panel, steps - done);
        dlaqps_(&q->rows, &left, &done, &wanted, &taken, q->matrix + (size_t)done * rows, &q->rows,
                q->order + done, q->reflector_scales + done, norms + done, norms + columns + done, work,
                updates, &left);
        while (q->rank < done + taken && fabs(q->matrix[(size_t)q->rank * (rows + 1)]) > cutoff)
            q->rank++;
    }
    return OK;
}

/* Multiplies by Q, or by its transpose if `transpose` is 'T'. */
static void apply_q(const pivoted_qr *q, char transpose, double *vector) {
    LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', transpose, q->rows, 1, q->rank, q->matrix, q->rows,
                        q->reflector_scales, vector, q->rows, &(double){0}, 1);
}

static void solve_with_r(const pivoted_qr *q, CBLAS_TRANSPOSE transpose, double *vector) {
    cblas_dtrsv(CblasColMajor, CblasUpper, transpose, CblasNonUnit, q->rank, q->matrix, q->rows, vector, 1);
}

/* How many entries of R's column j lie within its rank. */
static size_t column_height(const pivoted_qr *q, size_t j) {
    return MIN(j + 1, (size_t)q->rank);
}

/* The shortest x, in the columns' own units, with R x = `target`. It factorises R's transpose, which stays
 * accurate on columns of very different sizes if the largest come first (Powell and Reid, 1969). */
static status shortest_solution(ctx *cx, const pivoted_qr *q, const double *scales, const double *target,
                                double *solution) {
    SCRATCH(tmp, cx);
    size_t n = (size_t)q->columns;
    double *keys = TRY_RAW(cx, tmp, double, n), *sorted = TRY_NEW(cx, tmp, double, n);
    uint32_t *by_size = TRY_RAW(cx, tmp, uint32_t, n);
    for (uint32_t j = 0; j < n; j++) {
        keys[j] = -scales[q->order[j]];
        by_size[j] = j;
    }
    TRY(sort_reals(cx, keys, by_size, n));
    pivoted_qr transposed = {.rows = q->columns, .columns = q->rank};
    transposed.matrix = TRY_NEW(cx, tmp, double, n * (size_t)q->rank);
    for (size_t j = 0; j < n; j++)
        cblas_daxpy((int)column_height(q, by_size[j]), -keys[j], q->matrix + by_size[j] * (size_t)q->rows, 1,
                    transposed.matrix + j, (int)n);
    TRY(factor_with_pivots(cx, 0, tmp, &transposed));
    for (int i = 0; i < transposed.rank; i++)
        sorted[i] = target[transposed.order[i]];
    solve_with_r(&transposed, CblasTrans, sorted);
    apply_q(&transposed, 'N', sorted);
    for (size_t j = 0; j < n; j++)
        solution[q->order[by_size[j]]] = sorted[j];
    return OK;
}

/* Each column is divided by its norm, or by more if that would leave its noise above RANK_CUTOFF. */
static status scale_columns(ctx *cx, const least_squares_system *s, double *scales, size_t *used) {
    for (size_t j = 0; j < s->columns; j++) {
        double *column = s->matrix + j * s->rows;
        scales[j] = s->norms[j] > 0 ? fmax(s->norms[j], s->noise[j] / RANK_CUTOFF) : 0;
        for (size_t i = 0; i < s->rows; i++)
            column[i] = scales[j] > 0 ? column[i] / scales[j] : 0;
        if (!isfinite(s->norms[j] + kernels()->dot(column, column, s->rows)))
            return fail(cx, E_NUMERIC, "The least-squares fit broke down; scale the features.");
        *used += scales[j] > 0;
    }
    return OK;
}

status solve_least_norm(ctx *cx, const least_squares_system *s, double *solution, size_t *rank) {
    SCRATCH(tmp, cx);
    size_t n = s->columns, used = 0;
    memset(solution, 0, n * sizeof *solution);
    *rank = 0;
    if (size_product(s->rows, n) > INT32_MAX / 8)
        return fail(cx, E_TOO_LARGE, "A %zu by %zu system is too large to factorise; use fewer features.",
                    s->rows, n);
    double *scales = TRY_RAW(cx, tmp, double, n);
    TRY(scale_columns(cx, s, scales, &used));
    if (used == 0 || s->rows == 0)
        return OK;
    pivoted_qr q = {.rows = (int)s->rows, .columns = (int)n, .matrix = s->matrix};
    TRY(factor_with_pivots(cx, RANK_CUTOFF, tmp, &q));
    *rank = (size_t)q.rank;
    apply_q(&q, 'T', s->target);
    if (*rank > 0 && *rank < used)
        TRY(shortest_solution(cx, &q, scales, s->target, solution));
    /* The independent columns make up whatever the solution so far leaves unfitted. */
    for (size_t j = 0; j < n; j++)
        kernels()->add_scaled(s->target, -solution[q.order[j]] * scales[q.order[j]], s->matrix + j * s->rows,
                              column_height(&q, j));
    solve_with_r(&q, CblasNoTrans, s->target);
    for (size_t j = 0; j < *rank; j++)
        solution[q.order[j]] += s->target[j] / scales[q.order[j]];
    return OK;
}
