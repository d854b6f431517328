/* Finding rows that hold the same values as other rows. */
#pragma once

#include "core/data/table.h"

/* Some rows of some columns. Two samples that are compared have the same columns in the same order, with
 * categories numbered alike. */
typedef struct {
    const column *columns;
    size_t width;
    row_set rows;
} table_rows;

/* Sets found[i] to whether row i of `wanted` equals a row of `among`, and counts those that do.
 * A missing value equals a missing value. */
status rows_match(ctx *, table_rows wanted, table_rows among, bool *found, size_t *count);

typedef struct {
    double share;   /* roughly, of the wanted rows that equal one of the others */
    bool by_chance; /* the columns have so few values that unrelated rows are equal nearly as often */
} overlap_estimate;

/* Compares random samples, whose size grows with the root of the rows. It seldom misses a share of 3%. */
status rows_estimate_overlap(ctx *, table_rows wanted, table_rows among, overlap_estimate *out);
