/* Cholesky factorisations, on BLAS and LAPACK. Matrices are column-major. */
#pragma once

#include "core/base/memory/arena.h"

/* Makes OpenBLAS run on the calling thread, since the pool does the threading. Call it once, first. */
status linalg_start(ctx *);

/* The processor family whose kernels OpenBLAS chose. */
const char *linalg_kernel_name(void);

/* A symmetric positive definite matrix, scaled to a unit diagonal and factorised. */
typedef struct {
    size_t size, stride;
    double *factor, *scale;
} cholesky;

/* Factorises the upper triangle of a small `matrix` in place, with `damping` added to the scaled diagonal.
 * `scale` is room for `size` values. A row of zeros is solved as zero. False unless it is positive definite.
 */
bool cholesky_factor(cholesky *, size_t size, double *matrix, double *scale, double damping);

/* The same without damping, and in parallel. `clearance` receives about the least eigenvalue after scaling,
 * over the root of `size`, or 0 if that is not positive. Solutions err by about DBL_EPSILON / clearance. */
status cholesky_factor_measured(ctx *, cholesky *, size_t size, double *matrix, double *scale,
                                double *clearance);

/* The same for a matrix that may be singular, with the least damping that works, and in parallel.
 * The lower triangle is overwritten too. Fails only if the matrix has overflowed. */
status cholesky_factor_damped(ctx *, cholesky *, size_t size, double *matrix, double *scale);

/* Replaces `vector` by the solution. */
void cholesky_solve(const cholesky *, double *vector);

/* The second half of that. With the matrix as R'R, where R is upper triangular, solves with R. */
void cholesky_solve_upper(const cholesky *, double *vector);

/* Makes it the factor of the matrix without row and column `index`, in quadratic time. */
void cholesky_remove(cholesky *, size_t index);

/* A positive semidefinite matrix's upper triangle. It is replaced by `rank` rows of the factor. */
typedef struct {
    size_t size, stride;
    double *matrix;
    uint32_t *order; /* out: the column that each of the factor's came from */
    size_t rank;     /* out */
} pivoted_cholesky;

/* Takes the largest pivot first, and stops at the first that is not above `cutoff`. */
status cholesky_factor_pivoted(ctx *, pivoted_cholesky *, double cutoff);

/* The `count` largest eigenvalues of a symmetric matrix, in falling order, and their eigenvectors as columns.
 * Its upper triangle is read, and all is overwritten. `values` has room for `size`. It cannot be cancelled.
 */
status largest_eigenvectors(ctx *, size_t size, double *matrix, size_t count, double *values,
                            double *vectors);

/* Copies the upper triangle to the lower, or back. */
void mirror_triangle(double *matrix, size_t size, bool downwards);

/* The error for arithmetic that has left the range of doubles. */
#define fail_overflowed(cx)                                                                                  \
    fail(cx, E_NUMERIC, "The fit overflowed. Scale the features, for example with a StandardScaler step.")
