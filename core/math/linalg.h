/* Dense factorisations on LAPACK. Matrices are column-major. */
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

/* Copies the upper triangle to the lower, or back. */
void mirror_triangle(double *matrix, size_t size, bool downwards);

/* The error for arithmetic that has left the range of doubles. */
#define fail_overflowed(cx)                                                                                  \
    fail(cx, E_NUMERIC, "The fit overflowed. Scale the features, for example with a StandardScaler step.")

typedef struct {
    size_t rows, columns;
    double *matrix;       /* rows x columns; destroyed */
    const double *target; /* rows */
    const double *norms;  /* each column's natural size, by which it is scaled; 0 leaves it out */
    const double *noise;  /* each column's rounding error, in the same units */
} least_squares_system;

/* The shortest solution among those of least squared error. Rank is judged after scaling, so that
 * neither a small column is dropped nor rounding error in a large one is fitted. */
status solve_least_norm(ctx *, const least_squares_system *, double *solution, size_t *rank);
