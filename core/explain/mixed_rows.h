/* Rows that take some of their values from a real row and the rest from the typical one. They are queued one
 * at a time and predicted in batches. */
#pragma once

#include "core/explain/contributions.h"

/* Each input's training mean or commonest level. That of a text or a sparse column is NaN, for an empty one.
 */
status typical_row(ctx *, const pipeline *, arena *keep, const double **out);

typedef struct {
    const explainer *explainer;
    size_t class;
    const table *source; /* the real rows, bound to the model */
    const double *typical;

    double *next; /* the row to be queued; a sparse column's value is the number of its row in `source` */
    double *queued;
    double **destinations;
    size_t count, capacity, stride;
} mixed_rows;

/* The first four fields are already set. `next` starts as the typical row. */
status mixed_rows_start(ctx *, mixed_rows *, size_t expected_count, arena *keep);

/* Makes `next` the typical row. */
void mixed_rows_reset(mixed_rows *);

/* Gives `next` the real row's value of one input if that is `known`, and else the typical one. */
static inline void mixed_rows_set(mixed_rows *m, size_t input, size_t row, bool known) {
    const column *c = &m->source->columns[input];
    m->next[input] = !known ? m->typical[input] : c->type == COLUMN_SPARSE ? (double)row : c->values[row];
}

bool mixed_rows_differs(const mixed_rows *, size_t input, size_t row);

/* Queues `next`. Its output, on the explainer's scale, is at `destination` by the end of the next flush. */
status mixed_rows_queue(ctx *, mixed_rows *, double *destination);
status mixed_rows_flush(ctx *, mixed_rows *);
