/* Rows of a square kernel matrix, kept while there is room. It saves time and never changes a result. */
#pragma once

#include "core/base/memory/arena.h"

typedef struct {
    size_t slots, stride; /* no slots: nothing is kept */
    double *values;
    uint32_t *slot_of; /* for each row: its slot plus 1, or 0 */
    uint32_t *row_in;  /* for each slot: its row plus 1, or 0 */
    size_t *last_used; /* for each slot */
    size_t clock, next;
} row_cache;

/* Takes up to `bytes`, and less if the budget is tight. With room for under `least_rows`, it takes none. */
status row_cache_open(ctx *, size_t rows, size_t least_rows, size_t bytes, arena *keep, row_cache *out);

/* NULL unless the row is kept. */
static inline double *row_cache_find(const row_cache *c, size_t row) {
    return c->slots && c->slot_of[row] ? c->values + (c->slot_of[row] - 1) * c->stride : NULL;
}

/* Makes room for `rows`, at most `least_rows` of them. The caller must fill those marked `missing`. */
void row_cache_claim(row_cache *, const uint32_t *rows, size_t count, bool *missing);
