/* Looking into a large JSON document without building its tree, which takes ten times the room of the text.
 * A value is a cell, whose text is NULL if the value is absent. */
#pragma once

#include "core/io/json/json_cursor.h"

/* In each, the cursor is over the whole document, and lends its ctx and its arena.
 * An absent value reads as an empty object or list. */

/* Finds the members with these keys, which end with NULL, in one pass. */
status json_view_members(const json_cursor *, cell object, const char *const *keys, cell *out);

status json_view_count(const json_cursor *, cell list, size_t *count);

/* `count` is from json_view_count. */
status json_view_items(const json_cursor *, cell list, size_t count, cell **out);

static inline span json_view_text(cell value) {
    return (span){value.data ? value.data : "", value.size};
}

/* A number, a flag or a number in quotes. Anything else is NaN. */
double json_view_number(cell value);
