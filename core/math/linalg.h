/* Dense factorisations on LAPACK. Matrices are column-major. */
#pragma once

#include "core/base/arena.h"

/* Makes OpenBLAS run on the calling thread, since the pool does the threading. Call it once, first. */
status linalg_start(ctx *);

/* The processor family whose kernels OpenBLAS chose. */
const char *linalg_kernel_name(void);

/* A symmetric positive definite matrix, scaled to a unit diagonal and factorised. */
typedef struct {
    size_t size;
    double *factor, *scale;
} cholesky;

/* Factorises the upper triangle of `matrix` in place, with `damping` added to the scaled diagonal.
 * `scale` is scratch for `size` values. A row of zeros is solved as zero. Returns the reciprocal
 * condition number after scaling, or 0 if the matrix is not positive definite. */
double cholesky_factor(cholesky *, size_t size, double *matrix, double *scale, double damping);

/* Replaces `vector` by the solution. */
void cholesky_solve(const cholesky *, double *vector);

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
