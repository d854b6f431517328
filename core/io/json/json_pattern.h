/* Programs write every record alike. So the text between one record's values is kept as a pattern, and a
 * record that repeats it needs no keys read or looked up. Without this, an upload of records takes half as
 * long again. */
#pragma once

#include "core/io/json/json_cursor.h"

/* What comes before a value, such as `, "age": `. The last of a pattern comes before no value, and ends with
 * }. */
typedef struct {
    span text;
    uint32_t column; /* where the value goes, or NOT_FOUND */
} json_gap;

/* Reads a record from just inside its brace, if it repeats the pattern, which must come from earlier in the
 * same text. If it does not, the cursor stays, but some of `row` may have been set. `row` may be NULL. */
status json_read_by_pattern(json_cursor *, const buffer *gaps, cell *row, bool *matched);
