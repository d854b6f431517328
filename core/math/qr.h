/* Householder QR, for problems too ill-conditioned for a Gram matrix. Matrices are column-major. The work is
 * done in short steps, between which it can be cancelled. */
#pragma once

#include "core/base/memory/arena.h"

enum { QR_BLOCK_ROWS = 512 };

/* A matrix that is never held whole. */
typedef struct {
    size_t rows, columns;
    /* Writes up to QR_BLOCK_ROWS rows, with the columns `count` apart. */
    void (*read)(const void *argument, size_t first, size_t count, double *out);
    const void *argument;
} streamed_matrix;

/* The square, upper triangular R of the matrix's QR factorisation. */
status qr_of_rows(ctx *, const streamed_matrix *, double *r);

/* Makes `r` the factor of itself stacked on the triangle `other`, which is destroyed. */
status qr_merge(ctx *, size_t size, double *r, double *other);

typedef struct {
    size_t rows, columns;
    double *matrix, *target; /* both are destroyed */
    const double *norms;     /* each column's natural size; 0 leaves it out */
    const double *noise;     /* each column's rounding error, in the same units */
} least_squares_system;

/* The shortest solution among those of least squared error. Rank is judged after scaling, so that
 * neither a small column is dropped nor rounding error in a large one is fitted. */
status solve_least_norm(ctx *, const least_squares_system *, double *solution, size_t *rank);
