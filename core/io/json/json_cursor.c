#include "core/io/json/json_cursor.h"

#include "core/base/json/json.h"
#include "core/io/csv/csv_cursor.h"

status json_unexpected(const json_cursor *c, const char *expected) {
    if (c->at == c->end)
        return fail(c->cx, E_MALFORMED, "The JSON ends too soon: expected %s.", expected);
    return fail(c->cx, E_MALFORMED, "The JSON cannot be read at byte %td, on line %zu: expected %s, not %.*s",
                c->at - c->start, line_number(c->start, c->at), expected, (int)MIN(c->end - c->at, 16),
                c->at);
}

/* The next quote or backslash, or `end`. */
static inline const char *find_string_mark(const char *at, const char *end) {
    for (; end - at >= 16; at += 16) {
        unsigned marks = bytes_mask((bytes_load(at) == '"') | (bytes_load(at) == '\\'));
        if (marks)
            return at + __builtin_ctz(marks);
    }
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* cJSON undoes the escapes. */
static status unescape(const json_cursor *c, span quoted, span *out) {
    JSON_OWNED *decoded = NULL;
    status parsed = json_parse(c->cx, quoted, &decoded);
    if (parsed == E_MALFORMED)
        return json_unexpected(&(json_cursor){c->cx, NULL, c->start, quoted.data, c->end},
                               "a string with valid escapes");
    TRY(parsed);
    out->size = strlen(decoded->valuestring);
    return arena_text(c->cx, c->keep, decoded->valuestring, out->size, &out->data);
}

/* With a NULL `out`, only moves past it. */
static inline status read_string(json_cursor *c, span *out) {
    const char *open = c->at, *at = find_string_mark(open + 1, c->end);
    bool escaped = false;
    for (; at < c->end && *at == '\\'; escaped = true)
        at = find_string_mark(c->end - at > 2 ? at + 2 : c->end, c->end);
    c->at = at;
    if (at == c->end)
        return json_unexpected(c, "a closing quote");
    c->at++;
    if (!out)
        return OK;
    *out = (span){open + 1, (size_t)(at - open - 1)};
    if (out->size > MAX_CELL_BYTES)
        return fail(c->cx, E_TOO_LARGE, "The string at byte %td is longer than %d bytes. Shorten it.",
                    open - c->start, MAX_CELL_BYTES);
    return escaped ? unescape(c, (span){open, out->size + 2}, out) : OK;
}

status json_read_key(json_cursor *c, span *key) {
    if (json_peek(c) != '"')
        return json_unexpected(c, "a key in double quotes");
    TRY(read_string(c, key));
    return json_accept(c, ':') ? OK : json_unexpected(c, "a colon");
}

/* What a literal spells is checked by its column's type. */
static status read_literal(json_cursor *c, cell *out) {
    static const bool literal[256] = {['0' ... '9'] = true, ['a' ... 'z'] = true, ['A' ... 'Z'] = true,
                                      ['-'] = true,         ['+'] = true,         ['.'] = true};
    const char *at = c->at;
    while (c->end - at >= 16 && bytes_mask((bytes_load(at) >= '-') & (bytes_load(at) <= '9')) == 0xffff)
        at += 16;
    while (at < c->end && literal[(uint8_t)*at])
        at++;
    span text = {c->at, (size_t)(at - c->at)};
    bool word = text.size && text.data[0] > '9',
         null = word && (span_is(text, "null") || span_is(text, "NaN"));
    if (!text.size || text.size > MAX_CELL_BYTES ||
        (word && !null && !span_is(text, "true") && !span_is(text, "false") && !span_is(text, "Infinity")))
        return json_unexpected(c, "a value");
    *out = (cell){text.data, null ? 0 : (uint32_t)text.size, null ? CELL_NULL : CELL_LITERAL};
    c->at = at;
    return OK;
}

static status skip_value(json_cursor *c, unsigned depth) {
    char open = json_peek(c), close = open == '[' ? ']' : '}';
    if (open != '[' && open != '{')
        return open == '"' ? read_string(c, NULL) : json_read_cell(c, &(cell){0});
    if (depth == JSON_MAX_DEPTH)
        return fail(c->cx, E_MALFORMED, "The JSON is nested more than %d levels deep.", JSON_MAX_DEPTH);
    c->at++;
    for (bool more = !json_accept(c, close); more;) {
        if (open == '{')
            TRY(json_read_key(c, NULL));
        TRY(skip_value(c, depth + 1));
        TRY(json_end_item(c, close, &more));
    }
    return OK;
}

status json_read_any_cell(json_cursor *c, cell *out) {
    char first = json_peek(c);
    span text = {c->at};
    if (first != '"' && first != '[' && first != '{')
        return read_literal(c, out);
    TRY(first == '"' ? read_string(c, &text) : skip_value(c, 0));
    size_t size = first == '"' ? text.size : (size_t)(c->at - text.data);
    if (size > UINT32_MAX)
        return fail(c->cx, E_TOO_LARGE, "The value at byte %td is longer than 4 GiB.", text.data - c->start);
    *out = (cell){text.data, (uint32_t)size, first == '"' ? CELL_STRING : CELL_NESTED};
    return OK;
}

/* Takes up to `room` plain numbers that each have a comma after them, and gives their count.
 * The commas of 64 bytes are found at once, so that no number waits for the end of the one before it:
 *     text      1 . 5 , _ 2 0 , " a
 *     numeric   1 1 1 0 0 1 1 0 0 0     lowest bit first
 *     starts    1 0 0 0 0 1 0 0 0 0
 *     sound     1 1 1 1 1 1 1 1 0 0     only the commas before the first 0 are taken */
static size_t read_numbers(json_cursor *c, cell *out, size_t room) {
    const char *at = c->at;
    size_t count = 0;
    for (const char *block = NULL; at != block && c->end - at >= 64;) {
        block = at;
        uint64_t numeric = 0, commas = 0, spaces = 0;
#pragma GCC unroll 4
        for (int k = 0; k < 64; k += 16) {
            bytes16 b = bytes_load(block + k);
            numeric |= (uint64_t)bytes_mask((b >= '-') & (b <= '9')) << k;
            commas |= (uint64_t)bytes_mask(b == ',') << k;
            spaces |= (uint64_t)bytes_mask(b == ' ') << k;
        }
        uint64_t sound = numeric | (commas & numeric << 1) | (spaces & (commas << 1 | 1));
        uint64_t starts = numeric & ~(numeric << 1);
        for (commas &= sound & ~(sound + 1); commas && count < room; commas &= commas - 1) {
            unsigned from = (unsigned)__builtin_ctzll(starts), to = (unsigned)__builtin_ctzll(commas);
            out[count++] = (cell){block + from, to - from, CELL_LITERAL};
            at = block + to + 1;
            starts &= starts - 1;
        }
        if (~sound)
            break;
    }
    c->at = at;
    return count;
}

status json_read_items(json_cursor *c, cell *out, size_t room, size_t *count) {
    size_t at = 0;
    cell spare;
    for (bool more = !json_accept(c, ']'); more; at++) {
        if (at < room)
            at += read_numbers(c, out + at, room - at);
        TRY(json_read_cell(c, at < room ? &out[at] : &spare));
        TRY(json_end_item(c, ']', &more));
    }
    *count = at;
    return OK;
}

status json_read_member(json_cursor *c, span key, cJSON **others) {
    enum { MOST_OTHERS = 16 };
    json_peek(c);
    const char *start = c->at, *name;
    TRY(json_read_cell(c, &(cell){0}));
    if (!*others)
        TRY(json_keep(c->cx, c->keep, *others = cJSON_CreateObject()));
    if ((size_t)(c->at - start) > 4 * MIB || cJSON_GetArraySize(*others) == MOST_OTHERS)
        return fail_at(c->cx, "",
                       "The body has no place for \"%.*s\" at this size. Check the key's spelling.",
                       SPAN_EXCERPT(key));
    cJSON *value;
    TRY(arena_text(c->cx, c->keep, key.data, key.size, &name));
    TRY(json_parse(c->cx, (span){start, (size_t)(c->at - start)}, &value));
    json_add(*others, name, value);
    return OK;
}
