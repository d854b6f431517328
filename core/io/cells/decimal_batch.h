/* A column's shortest numbers, read several to a vector. */
#pragma once

#include "core/io/source.h"
#include "core/math/simd.h"

enum { DECIMAL_BATCH = 64 };

typedef struct {
    const cell *cells;
    size_t stride, count; /* 1 to DECIMAL_BATCH cells */
    span within;          /* cells outside it are left unread */
    char mark;
    bool settled; /* until the column's notation is, text with a mark is left for a closer look */
} decimal_batch;

typedef struct {
    /* Reads, as decimal_read would, the cells of up to eight characters after a sign. Gives a bit for each
     * cell that it left unread. */
    uint64_t (*read)(const decimal_batch *, double *values);
} decimal_batch_table;

SIMD_DECLARE(decimal_batch_table, decimal_batches)
