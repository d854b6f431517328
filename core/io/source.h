/* Text cut into cells. Each format has a tokeniser that makes a row_source; columns.h then turns
 * any source into typed columns, for uploads and predictions alike. */
#pragma once

#include "core/io/options.h"

enum { MAX_CELL_BYTES = 1 << 20, MAX_NAME_BYTES = 4096 };

typedef enum __attribute__((packed)) {
    CELL_ABSENT, /* a JSON object lacks the key */
    CELL_NULL,
    CELL_TEXT,    /* from a format with no types */
    CELL_STRING,  /* a JSON string */
    CELL_LITERAL, /* a JSON number, true or false */
    CELL_NESTED,  /* a JSON list or object, as written */
} cell_kind;

/* Quotes and escapes are already undone. */
typedef struct {
    const char *data;
    uint32_t size;
    cell_kind kind;
    bool quoted; /* in a CSV file */
} cell;

/* Vector code takes all but `data` as one word, with the size in its lower half. */
enum { CELL_KIND_SHIFT = 32 };
_Static_assert(offsetof(cell, kind) == offsetof(cell, size) + CELL_KIND_SHIFT / 8 && sizeof(cell) == 16,
               "one word");

static inline span cell_text(cell c) {
    return (span){c.data, c.size};
}

/* Why a row could not be read. A bad cell in the table's column j is FAULT_CELL + j. */
typedef uint32_t row_fault;
enum { FAULT_NONE, FAULT_RAGGED, FAULT_CELL };

/* A row keeps its lowest fault, so the order in which they are found does not matter. */
static inline void mark_bad_cell(row_fault *fault, size_t j) {
    if (!*fault || *fault > FAULT_CELL + j)
        *fault = (row_fault)(FAULT_CELL + j);
}

/* Rows come in parts, which can be scanned again and at the same time. */
typedef struct row_source {
    span text; /* what most cells point into */
    size_t rows, width;
    dictionary names;
    const bool *unnamed; /* optional: columns that are no part of the table if they hold nothing */
    bool sparse;         /* the last column is sparse */
    /* Optional: the columns, in a format that has types. One that has `values` is complete, with the `na`
     * option applied, and is used as it is unless another type is asked for. Of the others only the type
     * counts, and a date's `notation`. */
    const column *typed;
    size_t parts;
    const size_t *part_starts; /* each part's first row, then `rows` */
    /* Gives the part's cells, row by row. They point into the source's text or into `keep`. */
    status (*scan)(ctx *, const struct row_source *, size_t part, arena *keep, const cell **cells);
    /* Optional: says that a scanned part's cells are no longer needed. */
    void (*release)(const struct row_source *, size_t part);
    /* Where a person would look for a row: "line 7" is {"line", 7}. */
    const char *unit;
    size_t (*position_of)(const struct row_source *, size_t row);
    const void *state;
    const read_options *options;
    file_form form;
    row_fault *faults; /* for each row, if the options ask for them. Scanning and reading fill them in */
} row_source;

/* The `position_of` of a source that has no lines. */
size_t source_row_number(const row_source *, size_t row);

enum { ROW_PLACE_SIZE = 40 };

/* Such as "line 12". The macro's text lasts until the end of the enclosing block. */
const char *row_place(const row_source *, size_t row, char out[static ROW_PLACE_SIZE]);
#define ROW_PLACE(source, row) row_place(source, row, (char[ROW_PLACE_SIZE]){0})

/* Sets `names` and `width`. Names are tidied; a blank one becomes column_N and a repeat NAME.1. */
status source_name_columns(ctx *, row_source *, const span *names, size_t count, arena *keep);

/* The same, from the `columns` option, which must hold `count` names. */
status source_name_from_option(ctx *, row_source *, size_t count, arena *keep);

/* Finds columns by name as dictionary_match does, each in constant time. */
typedef struct {
    const row_source *source;
    const char *field; /* the part of the request that names them */
    arena *memory;
    dictionary indexed; /* starts zeroed; made when a name first has no exact match */
} column_finder;

/* `name` is NUL-terminated. */
status source_find_column(ctx *, column_finder *, span name, size_t *position);

/* The named columns' cells as they were written, one column after another. They borrow from the source. */
status source_pick(ctx *, const row_source *, const dictionary *names, const char *field, arena *keep,
                   const cell **out);

/* Composed (NFC) and without the spaces around it, no-break ones included. Borrows if it can. */
status tidy_text(ctx *, span text, arena *keep, span *out);

/* Sets `rows`, and cuts them into parts of a like number of cells. Rows are then known by their numbers. */
status source_cut_rows(ctx *, row_source *, size_t rows, arena *keep);

/* Makes a source that is already named out of complete columns. */
status source_of_columns(ctx *, row_source *, const column *, size_t rows, arena *keep);

/* Makes the part's cells at `position` valid in `*cells`, which starts NULL. That scans the part once; but of
 * complete columns, only those asked for are turned into text. */
status source_scan_column(ctx *, const row_source *, size_t part, size_t position, arena *keep,
                          const cell **cells);

/* The most that a compressed file may unpack to: a fixed allowance and `expansion` times its own size, within
 * the limit on a body. */
size_t unpacked_limit(const read_options *, size_t file_size, size_t expansion);

/* `file` is what it is called in the message, such as "workbook". */
status refuse_unpacked_size(ctx *, const char *file, size_t limit);

/* For formats in which a cell can take no room at all. Refuses a table far larger than its file. */
status check_cell_count(ctx *, const char *file, size_t rows, size_t columns, size_t file_size);
