/* Randomised block Krylov iteration with a Nystrom approximation (Tropp and Webber, 2023, "Randomized
 * algorithms for low-rank matrix approximation"). With W an orthonormal basis of a random block R and of AR,
 * AAR and so on, the matrix A is taken to be AW (W'AW)^-1 (AW)', which is small enough to decompose. */
#include "core/math/krylov.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "core/base/random.h"
#include "core/math/kernels.h"
#include "core/math/linalg.h"

/* More of either is more accurate, and costs time in proportion. */
enum { SPARE_VECTORS = 10, BLOCKS = 4 };

size_t krylov_basis_size(size_t count) {
    return BLOCKS * (count + SPARE_VECTORS);
}

/* Returns the length that it had. A vector too short to scale is left alone. */
static double normalise(double *vector, size_t size) {
    double length = cblas_dnrm2((int)size, vector, 1);
    if (length >= DBL_MIN)
        cblas_dscal((int)size, 1 / length, vector, 1);
    return length;
}

/* Makes column j a unit vector at right angles to those before it. A projection that removes most of a vector
 * leaves much rounding error, so it is repeated. If that removes most again, the column held nothing new, and
 * a random one takes its place. */
static void orthonormalise_column(double *basis, size_t size, size_t j, rng *random) {
    double *column = basis + j * size;
    normalise(column, size);
    for (int attempt = 0;; attempt++) {
        for (const double *earlier = basis; earlier < column; earlier += size)
            kernels()->add_scaled(column, -kernels()->dot(earlier, column, size), earlier, size);
        if (!(normalise(column, size) < 0.5))
            return;
        for (size_t i = 0; attempt % 2 && i < size; i++)
            column[i] = rng_uniform(random) - 0.5;
    }
}

static status orthonormalise(ctx *cx, double *basis, size_t size, size_t first, size_t end) {
    for (size_t j = first; j < end; j++) {
        TRY(ctx_poll(cx));
        rng random = rng_stream(0, j);
        orthonormalise_column(basis, size, j, &random);
    }
    return OK;
}

/* Fills `basis`, which starts as zeros, with W, and `images` with AW. */
static status iterate(ctx *cx, const implicit_matrix *a, size_t width, double *basis, double *images) {
    for (size_t block = 0, length = width * a->size; block < BLOCKS; block++) {
        if (block)
            memcpy(basis + block * length, images + (block - 1) * length, length * sizeof *basis);
        TRY(orthonormalise(cx, basis, a->size, block * width, (block + 1) * width));
        TRY(a->multiply(cx, a->argument, basis + block * length, width, images + block * length));
    }
    return OK;
}

/* Turns `images` into F, where FF' approximates A + shift I. `room` is for a square of side `width`. */
static status factorise(ctx *cx, int size, int width, double shift, const double *basis, double *images,
                        double *room) {
    kernels()->add_scaled(images, shift, basis, (size_t)size * (size_t)width);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, width, width, size, 1, basis, size, images, size, 0,
                room, width);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', width, room, width) != 0)
        return fail_overflowed(cx);
    cblas_dtrsm(CblasColMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, size, width, 1, room,
                width, images, size);
    return ctx_poll(cx);
}

status krylov_eigenvectors(ctx *cx, const implicit_matrix *a, size_t count, double *values, double *vectors) {
    SCRATCH(tmp, cx);
    size_t width = krylov_basis_size(count);
    int n = (int)a->size, m = (int)width;
    double *basis = TRY_NEW(cx, tmp, double, width * a->size);
    double *images = TRY_RAW(cx, tmp, double, width * a->size);
    double *square = TRY_RAW(cx, tmp, double, width * width);
    double *mixtures = TRY_RAW(cx, tmp, double, width * count);
    /* Just above the rounding error, which keeps W'AW definite when A has a low rank. */
    double shift = a->trace > 0 ? sqrt(n) * DBL_EPSILON * a->trace : 1;
    TRY(iterate(cx, a, width / BLOCKS, basis, images));
    TRY(factorise(cx, n, m, shift, basis, images, square));
    /* Each eigenvector v of F'F gives the eigenvector Fv of FF'. */
    cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, m, n, 1, images, n, 0, square, m);
    TRY(largest_eigenvectors(cx, width, square, count, values, mixtures));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, (int)count, m, 1, images, n, mixtures, m, 0,
                vectors, n);
    for (size_t k = 0; k < count; k++)
        values[k] = values[k] > 2 * shift ? values[k] - shift : 0;
    return orthonormalise(cx, vectors, a->size, 0, count);
}
