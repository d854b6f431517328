/* Text cut into cells. Each format has a tokeniser that makes a row_source; columns.h then turns
 * any source into typed columns, for uploads and predictions alike. */
#pragma once

#include "core/data/table.h"

enum { MAX_CELL_BYTES = 1 << 20 };

typedef enum {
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
} cell;

static inline span cell_text(cell c) {
    return (span){c.data, c.size};
}

/* Rows come in parts, which can be scanned again and at the same time. */
typedef struct row_source {
    size_t rows, width;
    dictionary names;
    size_t parts;
    const size_t *part_starts; /* each part's first row, then `rows` */
    /* Gives the part's cells, row by row. They point into the source's text or into `keep`. */
    status (*scan)(ctx *, const struct row_source *, size_t part, arena *keep, const cell **cells);
    /* Where a person would look for a row: "line 7" is {"line", 7}. */
    const char *unit;
    size_t (*position_of)(const struct row_source *, size_t row);
    const void *state;
} row_source;
