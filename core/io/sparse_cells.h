/* Sparse columns, from cells such as `3:0.5 7:2`, `{"3": 0.5, "7": 2}` or the full list `[0, 0, 0.5]`. */
#pragma once

#include "core/io/source.h"

/* Fills `out`, but for its name, from the source's column at `position`. With `like`, it is numbered as
 * that column is. Without, indices start at 1 unless one of them is 0, as in scikit-learn. */
status sparse_read(ctx *, const row_source *, size_t position, const column *like, arena *keep, column *out);

/* `given` with the numbering and width of `like`. Entries that lie outside it are left out, with a warning.
 */
status sparse_align(ctx *, const column *given, const column *like, arena *keep, sparse_matrix *out);
