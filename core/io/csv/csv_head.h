/* The first rows of a CSV file, from which its layout is guessed. */
#pragma once

#include "core/io/cells/values.h"
#include "core/io/csv/csv_cursor.h"

enum { HEAD_ROWS = 48 };

/* A row that cannot be cut up, as a title with a stray quote, stands as one cell with a `fault`. */
typedef struct {
    csv_row row;
    const char *next; /* where the following line starts */
    const cell *cells;
    size_t filled, extent; /* how many cells hold something, and how many there are up to the last such */
    csv_fault fault;
    bool over_row_names; /* a header that was one cell short, and was given a blank first one */
} head_row;

static inline bool has_note_label(const head_row *r) {
    cell label = r->cells[0];
    return label.size && (label.data[0] == '#' || label.data[label.size - 1] == ':');
}

/* Blank and filler rows are not among `rows`. */
typedef struct {
    char delimiter;
    size_t count;
    size_t width; /* the commonest count of cells */
    head_row rows[HEAD_ROWS];
} csv_head;

/* At most `most` rows of `text`. */
status csv_head_read(ctx *, span text, char delimiter, size_t most, arena *keep, csv_head *out);

/* The same with the delimiter that cuts the rows most evenly. `usual` wins a tie, unless it is 0. */
status csv_head_guess(ctx *, span text, char usual, arena *keep, csv_head *out);

typedef enum { HOLDS_NOTHING, HOLDS_VALUE, HOLDS_WORD } cell_content;

/* A value is a number, an amount or a date in any notation. */
cell_content head_cell_content(const head_row *, size_t j);

size_t head_count_values(const head_row *);

/* How many rows from `first` on hold the text in column j. */
size_t head_count_text(const csv_head *, size_t first, size_t j, span text);

/* How many rows from `first` on hold a value and a word in column j. */
void head_count_contents(const csv_head *, size_t first, size_t j, size_t *values, size_t *words);
