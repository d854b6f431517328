/* Repeated columns, totals and full sets of dummies make the normal equations singular without making
 * the problem hard. Cholesky's method with pivoting (Higham, 1990) finds such columns, but cannot tell
 * exact dependence from near dependence. One more pass over the rows can, and costs far less than QR. */
#include "core/estimators/linear/solvers/dependent_columns.h"

#include <cblas.h>

#include "core/math/kernels.h"
#include "core/math/linalg.h"
#include "core/math/products.h"

/* Shares of a column's squared length that the other columns leave unexplained. By the Gram matrix, a column
 * is independent above CLEAR and suspect below SUSPECT. By the rows, a suspect is dependent below DEPENDENT.
 */
static const double CLEAR = 1e-5, SUSPECT = 1e-11, DEPENDENT = 1e-25;

/* The columns after the constant, centred, scaled to unit length and factorised. */
typedef struct {
    const linear_data *data;
    size_t count, rank, stride;
    double *factor, *norms;
    uint32_t *pivots; /* the data's columns, in the factor's order */
} pivoted;

static double norm_at(const pivoted *p, size_t place) {
    return p->norms[p->pivots[place]];
}

/* Writes the first row of `reduced`, takes it out of the rest, and scales what is left. */
static void centre_and_scale(const pivoted *p, double *gram, double *reduced) {
    size_t size = p->data->size;
    double root = sqrt(gram[0]);
    for (size_t j = 0; j <= size; j++) {
        double *column = gram + j * size;
        double first = reduced[j * (size + 1)] = root > 0 ? column[0] / root : 0;
        if (j < size)
            p->norms[j] = column[j] > 0 ? sqrt(column[j]) : 1;
        for (size_t i = 1; i <= MIN(j, size - 1); i++)
            column[i] =
                (column[i] - first * reduced[i * (size + 1)]) / p->norms[i] / (j < size ? p->norms[j] : 1);
    }
}

typedef struct {
    const double *combinations; /* laid out as a point */
    size_t count;
} suspects;

static status add_squares(ctx *cx, const linear_block *b, const void *argument, double *sums) {
    const suspects *s = argument;
    const double *weights = b->data->samples->weights;
    block_multiply(b, s->combinations, s->count, b->scratch);
    for (size_t k = 0; k < s->count; k++) {
        const double *left = b->scratch + k * b->rows;
        sums[k] += weights ? products()->triple_dot(left, left, weights + b->first, b->rows)
                           : kernels()->dot(left, left, b->rows);
    }
    return OK;
}

/* Subtracts from each suspect the combination of the others that should equal it. */
static status confirm_dependence(ctx *cx, const pivoted *p, const double *reduced, bool *found) {
    SCRATCH(tmp, cx);
    size_t count = p->count - p->rank, size = p->data->size;
    double *combinations = TRY_NEW(cx, tmp, double, count * size),
                                   *shares = TRY_RAW(cx, tmp, double, p->rank);
    for (size_t k = 0; k < count; k++) {
        TRY(ctx_poll(cx));
        memcpy(shares, p->factor + (p->rank + k) * p->stride, p->rank * sizeof *shares);
        cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, (int)p->rank, p->factor,
                    (int)p->stride, shares, 1);
        for (size_t i = 0; i < p->rank; i++)
            combinations[p->pivots[i] * count + k] = -shares[i] / norm_at(p, i);
        combinations[p->pivots[p->rank + k] * count + k] = 1 / norm_at(p, p->rank + k);
        for (size_t j = 1; reduced[0] > 0 && j < size; j++)
            combinations[k] -= combinations[j * count + k] * reduced[j * (size + 1)] / reduced[0];
    }
    double *left = TRY_RAW(cx, tmp, double, count);
    linear_pass pass = {.visit = add_squares,
                        .argument = &(suspects){combinations, count},
                        .sum_count = count,
                        .scratch_size = count * p->data->block_rows};
    TRY(linear_pass_run(cx, p->data, &pass, left));
    *found = true;
    for (size_t k = 0; k < count; k++)
        *found &= left[k] <= DEPENDENT;
    return OK;
}

status reduce_dependent_columns(ctx *cx, const linear_data *d, double *gram, double *reduced, bool *found) {
    SCRATCH(tmp, cx);
    size_t size = d->size;
    pivoted p = {.data = d, .count = size - 1, .stride = size, .factor = gram + size + 1};
    p.norms = TRY_RAW(cx, tmp, double, size);
    p.pivots = TRY_RAW(cx, tmp, uint32_t, size);
    *found = false;
    for (size_t j = 1; j < size; j++) {
        double squares = gram[j * (size + 1)];
        if (!(squares < 1e280) || (squares < 1e-280 && gram[size * size + j] != 0))
            return OK;
    }
    centre_and_scale(&p, gram, reduced);
    pivoted_cholesky factor = {p.count, size, p.factor, p.pivots};
    TRY(cholesky_factor_pivoted(cx, &factor, SUSPECT));
    p.rank = factor.rank;
    for (size_t j = 0; j < p.count; j++)
        p.pivots[j]++; /* past the constant column */
    if (p.rank == 0 || p.rank == p.count || !(pow(p.factor[(p.rank - 1) * (size + 1)], 2) > CLEAR))
        return OK;
    TRY(confirm_dependence(cx, &p, reduced, found));
    double *target = reduced + size * (size + 1) + 1;
    for (size_t j = 0; j < p.count; j++) {
        for (size_t i = 0; i < MIN(j + 1, p.rank); i++)
            reduced[p.pivots[j] * (size + 1) + 1 + i] = p.factor[j * size + i] * norm_at(&p, j);
        target[j] = j < p.rank ? gram[size * size + p.pivots[j]] : 0;
    }
    cblas_dtrsv(CblasColMajor, CblasUpper, CblasTrans, CblasNonUnit, (int)p.rank, p.factor, (int)size, target,
                1);
    return OK;
}
