/* JSON text as cells, without a node for each value. A bare NaN counts as null. */
#pragma once

#include "core/io/cells/bytes.h"
#include "core/io/source.h"

typedef struct {
    ctx *cx;
    arena *keep; /* for strings with escapes */
    const char *start, *at, *end;
} json_cursor;

static inline json_cursor json_cursor_over(ctx *cx, span text, arena *keep) {
    return (json_cursor){cx, keep, text.data, text.data, text.data + text.size};
}

status json_unexpected(const json_cursor *, const char *expected);

/* Moves past white space, and gives the next character, or NUL at the end. */
static inline char json_peek(json_cursor *c) {
    const char *at = c->at;
    while (at < c->end && (uint8_t)*at <= ' ')
        at++;
    c->at = at;
    return (char)(at < c->end ? *at : '\0');
}

static inline bool json_accept(json_cursor *c, char wanted) {
    if (json_peek(c) != wanted)
        return false;
    c->at++;
    return true;
}

/* After an item: `more` says whether another follows. */
static inline status json_end_item(json_cursor *c, char close, bool *more) {
    *more = json_accept(c, ',');
    return *more || json_accept(c, close)
               ? OK
               : json_unexpected(c, close == ']' ? "a comma or ]" : "a comma or }");
}

/* A key and its colon. */
status json_read_key(json_cursor *, span *key);

/* Moves past a key and its colon, if it is `expected`, with no escape and no space before the colon. */
static inline bool json_accept_key(json_cursor *c, span expected) {
    if (json_peek(c) != '"' || (size_t)(c->end - c->at) < expected.size + strlen("\"\":"))
        return false;
    const char *at = c->at + 1;
    for (size_t i = 0; i < expected.size; i++, at++)
        if (*at != expected.data[i] || *at == '"' || *at == '\\')
            return false;
    if (at[0] != '"' || at[1] != ':')
        return false;
    c->at = at + 2;
    return true;
}

/* Adds the next value to `*others`, an object that lives in `keep` and is made on first use. */
status json_read_member(json_cursor *, span key, cJSON **others);

/* Moves from just inside a list to past its end, stores the first `room` items, and counts them all. */
status json_read_items(json_cursor *, cell *out, size_t room, size_t *count);

status json_read_any_cell(json_cursor *, cell *out);

/* The size of the number at `at` if it is short and has no exponent, as most; else 0. */
static inline unsigned json_short_number(const char *at, const char *end) {
    if (end - at < 16)
        return 0;
    bytes16 b = bytes_load(at);
    unsigned size = (unsigned)__builtin_ctz(~bytes_mask((b >= '-') & (b <= '9')));
    return size == 16 || (at[size] | ' ') == 'e' ? 0 : size;
}

/* Any value. Short numbers take no call. */
static inline status json_read_cell(json_cursor *c, cell *out) {
    json_peek(c);
    unsigned size = json_short_number(c->at, c->end);
    if (!size)
        return json_read_any_cell(c, out);
    *out = (cell){c->at, size, CELL_LITERAL};
    c->at += size;
    return OK;
}
