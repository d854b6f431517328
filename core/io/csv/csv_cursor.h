/* Cuts CSV text into rows and cells: RFC 4180, with any line ends, padding around cells, and a quote
 * in the middle of a cell taken as it stands (5" nail). */
#pragma once

#include "core/io/source.h"

typedef struct {
    const char *at, *end;
    char delimiter;
    /* A bit for each delimiter, quote and line end in the 64 bytes from `block`, cleared once it is passed:
     *     block    a b , " c " \n
     *     marks    0 0 1 1 0 1 1      lowest bit first */
    const char *block;
    uint64_t marks;
} csv_cursor;

typedef enum { CSV_SOUND, CSV_OPEN_QUOTE, CSV_LONG_CELL, CSV_NO_MEMORY } csv_fault;

typedef struct {
    span text; /* without its line end. After a fault, it starts at the cell at fault */
    size_t count;
} csv_row;

csv_cursor csv_cursor_at(const char *at, const char *end, char delimiter);

/* Moves past one row, stores its first `room` cells, and counts them all. A fault is not worded here,
 * since rows are also read on a guess of where they start. */
csv_fault csv_read_row(ctx *, csv_cursor *, arena *keep, cell *cells, size_t room, csv_row *out);

/* `start` is where line 1 starts. */
status csv_refuse(ctx *, const char *start, csv_fault, const csv_row *);

typedef enum { ROW_EMPTY, ROW_FILLER, ROW_DATA } row_content;

static inline bool starts_data(char first, char delimiter) {
    return (uint8_t)first > ' ' && first != delimiter && first != '"';
}

row_content csv_examine_row(span row, char delimiter);

/* Filler is nothing but delimiters and empty quotes. */
static inline row_content csv_row_content(span row, char delimiter) {
    return row.size && starts_data(row.data[0], delimiter) ? ROW_DATA : csv_examine_row(row, delimiter);
}

static inline bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

/* Where the next line starts, quotes aside. */
const char *line_after(const char *at, const char *end);

size_t line_number(const char *start, const char *at);
