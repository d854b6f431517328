/* The quick way through CSV that is written as programs write it. csv_cursor.h reads all CSV, and takes over
 * wherever this declines. */
#pragma once

#include "core/io/source.h"
#include "core/math/simd.h"

/* How many cells past the last `cut` may write over. */
enum { PLAIN_SPARE_CELLS = 8 };

typedef struct {
    size_t rows;
    bool has_quotes;
    bool can_cut; /* no cell is padded, or starts as one with a formula guard does */
} plain_count;

typedef struct {
    /* `text` is not empty. False if a row may be blank, a line ends in a lone CR, or a quote is anywhere but
     * around a whole cell. */
    bool (*count)(span text, char delimiter, plain_count *out);
    /* Gives the cells that csv_read_row would. False if a row has another width, or a cell is too long. */
    bool (*cut)(span text, char delimiter, plain_count, size_t width, cell *cells);
} plain_rows_table;

SIMD_DECLARE(plain_rows_table, plain_rows)
