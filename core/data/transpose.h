#pragma once

#include "core/data/rows.h"
#include "core/math/sparse.h"

/* The columns of `rows` as compressed rows, whose indices are positions in `rows`. */
status sparse_transpose(ctx *, const sparse_matrix *, row_set rows, arena *keep, sparse_matrix *out);
