/* The leading eigenvectors of a matrix that is too large to form, from a few products with it. */
#pragma once

#include "core/base/memory/arena.h"

/* A positive semidefinite matrix. */
typedef struct {
    size_t size;
    double trace;
    /* Overwrites `out` with the matrix times `count` columns. */
    status (*multiply)(ctx *, const void *argument, const double *columns, size_t count, double *out);
    const void *argument;
} implicit_matrix;

/* How many vectors are multiplied in all to find `count`. It must not exceed the matrix's size. */
size_t krylov_basis_size(size_t count);

/* As largest_eigenvectors, but approximate: the further an eigenvalue stands above the ones left out, the
 * more accurate its vector. The start is random but fixed, so the result is always the same. */
status krylov_eigenvectors(ctx *, const implicit_matrix *, size_t count, double *values, double *vectors);
