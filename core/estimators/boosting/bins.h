/* Columns as small whole numbers, for counting into histograms. */
#pragma once

#include "core/learn/estimator.h"
#include "core/model/forest/tree.h"

enum { MISSING_BIN = 0, CELL_BYTES = 4, MOST_LEVEL_BINS = 16384 };

/* A level with less weight than this, in rows, says too little to be put in a set. */
enum { LEVEL_SUPPORT = 10 };

typedef struct {
    uint32_t column; /* of the design */
    bool is_category, gaps;
    size_t first_bin, bin_count; /* within a histogram; the first is MISSING_BIN */
    const double *thresholds;    /* a number in bin b is at most thresholds[b - 1] */
    const uint32_t *key_of_bin, *bin_of_key;
    /* Row i's bin starts at bit `shift` of cells[i]. */
    uint32_t *cells;
    uint32_t shift;
    uint8_t *bytes; /* the same bins by themselves, which dividing rows reads faster; NULL if it is_wide */
} binned_column;

static inline bool is_wide(const binned_column *c) {
    return c->bin_count > UINT8_MAX + 1;
}

/* Columns that share their `cells`, so that one load serves them all. A row's cell is four bytes:
 *
 *     | byte 3   | byte 2   | byte 1   | byte 0     |
 *     | column e | column d | column c | b   | a    |
 *
 * Most columns have a byte each. Those with up to 16 bins share one, as a and b do; the byte is then counted
 * as one joint histogram, from which each column's is summed. A column of over 256 bins has a whole cell. */
typedef struct {
    size_t first, count;
} column_group;

typedef struct {
    size_t rows, training_rows; /* the rest are for validation */
    size_t column_count, group_count, bin_count, most_bins;
    binned_column *columns; /* constant ones are left out */
    column_group *groups;
} binned_table;

/* Chooses bins from the first `training_rows` rows of `s`, and bins them all. */
status binned_table_make(ctx *, const samples *s, size_t training_rows, size_t max_bins, arena *keep,
                         binned_table *out);
