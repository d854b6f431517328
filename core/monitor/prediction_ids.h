/* The ids that join a prediction to its outcome. An id is text, whatever its type in the file, so the number
 * 17 in one request and the string "17" in another are the same id. */
#pragma once

#include "core/io/source.h"
#include "core/store/prediction_batch.h"

/* From a request's cells, or from a stored dataset's column. */
typedef struct {
    const cell *cells;
    const column *stored;
} id_column;

status ids_pick(ctx *, const row_source *, const char *name, arena *keep, id_column *out);

/* Appends each row's id and a NUL. A row with no id gets only the NUL. Counts those in `*blanks`. */
status ids_read(ctx *, id_column, size_t rows, buffer *out, size_t *blanks);

/* Gives the batch a record for each row that has both an id, from ids_read, and outputs, which are NaN for a
 * row that was not scored. Set its `width` first. It may borrow from the arguments. */
status ids_fill_batch(ctx *, span ids, const double *outputs, size_t rows, arena *keep, prediction_batch *);
