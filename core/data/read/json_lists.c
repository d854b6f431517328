#include "core/data/read/json_lists.h"

#include "core/base/json.h"

typedef struct {
    ctx *cx;
    arena *keep;
    const char *start, *at, *end;
    size_t rows;
} parser;

static status unexpected(const parser *p, const char *expected) {
    if (p->at == p->end)
        return fail(p->cx, E_MALFORMED, "The JSON ends too soon: expected %s.", expected);
    return fail(p->cx, E_MALFORMED, "The JSON cannot be read at byte %td: expected %s, not %.*s",
                p->at - p->start, expected, (int)MIN(p->end - p->at, 16), p->at);
}

/* The next character that is not white space, or NUL at the end. */
static inline char peek(parser *p) {
    while (p->at < p->end && (*p->at == ' ' || *p->at == '\n' || *p->at == '\r' || *p->at == '\t'))
        p->at++;
    return p->at < p->end ? *p->at : '\0';
}

static inline bool accept(parser *p, char c) {
    bool found = peek(p) == c;
    p->at += found;
    return found;
}

/* After an item: `more` says whether another follows. */
static inline status end_item(parser *p, char close, bool *more) {
    *more = accept(p, ',');
    return *more || accept(p, close) ? OK : unexpected(p, close == ']' ? "a comma or ]" : "a comma or }");
}

/* Escapes are rare, so cJSON decodes them. */
static status unescape(const parser *p, span quoted, span *out) {
    JSON_OWNED *decoded = NULL;
    TRY(json_parse(p->cx, quoted, &decoded));
    out->size = strlen(decoded->valuestring);
    return arena_text(p->cx, p->keep, decoded->valuestring, out->size, &out->data);
}

static inline status read_string(parser *p, span *out) {
    if (peek(p) != '"')
        return unexpected(p, "a string");
    const char *open = p->at, *at = open + 1;
    bool escaped = false;
    for (; at < p->end && *at != '"'; at++) {
        if (*at == '\\' && at + 1 < p->end) {
            escaped = true;
            at++;
        }
    }
    p->at = at;
    if (at == p->end)
        return unexpected(p, "a closing quote");
    p->at++;
    *out = (span){open + 1, (size_t)(at - open - 1)};
    return escaped ? unescape(p, (span){open, (size_t)(p->at - open)}, out) : OK;
}

/* The characters of numbers, true, false, null and NaN. What they spell is checked by the column's type. */
static inline bool is_literal(char c) {
    static const bool literal[256] = {['0' ... '9'] = true, ['a' ... 'z'] = true, ['A' ... 'Z'] = true,
                                      ['-'] = true,         ['+'] = true,         ['.'] = true};
    return literal[(unsigned char)c];
}

static inline status read_cell(parser *p, cell *out) {
    char first = peek(p);
    span text = {p->at};
    cell_kind kind = CELL_STRING;
    if (first == '"') {
        TRY(read_string(p, &text));
    } else if (first == '[' || first == '{') {
        return fail_at(p->cx, "rows", "Row %zu holds a list or object where a single value belongs.",
                       p->rows + 1);
    } else {
        const char *at = p->at;
        while (at < p->end && is_literal(*at))
            at++;
        text.size = (size_t)(at - p->at);
        kind = first > '9' && (span_is(text, "null") || span_is(text, "NaN")) ? CELL_NULL : CELL_LITERAL;
        bool word = first > '9' && kind != CELL_NULL && !span_is(text, "true") && !span_is(text, "false");
        if (text.size == 0 || word)
            return unexpected(p, "a value");
        p->at = at;
    }
    if (text.size > MAX_CELL_BYTES)
        return fail(p->cx, E_TOO_LARGE, "A value in row %zu is longer than %d bytes.", p->rows + 1,
                    MAX_CELL_BYTES);
    *out = (cell){text.data, kind == CELL_NULL ? 0 : (uint32_t)text.size, kind};
    return OK;
}

static status skip_value(parser *p, unsigned depth) {
    char open = peek(p), close = open == '[' ? ']' : '}';
    if (open != '[' && open != '{')
        return read_cell(p, &(cell){0});
    if (depth == JSON_MAX_DEPTH)
        return fail(p->cx, E_MALFORMED, "The JSON is nested more than %d levels deep.", JSON_MAX_DEPTH);
    p->at++;
    for (bool more = !accept(p, close); more;) {
        if (open == '{') {
            TRY(read_string(p, &(span){0}));
            if (!accept(p, ':'))
                return unexpected(p, "a colon");
        }
        TRY(skip_value(p, depth + 1));
        TRY(end_item(p, close, &more));
    }
    return OK;
}

static status read_item(parser *p, buffer *cells, size_t *width) {
    bool nested = accept(p, '[');
    *width = 0;
    for (bool more = true; more; ++*width) {
        cell value;
        TRY(read_cell(p, &value));
        buffer_add(cells, &value, sizeof value);
        more = false;
        if (nested)
            TRY(end_item(p, ']', &more));
    }
    return OK;
}

static status read_list(parser *p, json_list *list) {
    if (list->given)
        return fail(p->cx, E_MALFORMED, "The JSON has the key \"%s\" twice; keep one.", list->key);
    if (!accept(p, '['))
        return fail_at(p->cx, list->key, "\"%s\" must be a list.", list->key);
    BUFFER(cells, p->cx);
    p->rows = 0;
    for (bool more = !accept(p, ']'); more; p->rows++) {
        size_t width;
        TRY(read_item(p, &cells, &width));
        if (p->rows > 0 && width != list->width)
            return fail_at(p->cx, list->key, "Row %zu of \"%s\" has %zu values, but the first has %zu.",
                           p->rows + 1, list->key, width, list->width);
        if (p->rows == MAX_ROWS / 2)
            return fail(p->cx, E_TOO_LARGE, "\"%s\" has more than %zu rows.", list->key, MAX_ROWS / 2);
        list->width = width;
        TRY(end_item(p, ']', &more));
    }
    void *contents;
    TRY(buffer_keep(p->cx, &cells, p->keep, &contents));
    *list = (json_list){list->key, true, p->rows, list->width, contents};
    return OK;
}

static status read_option(parser *p, span key, cJSON **others) {
    enum { MOST_OPTIONS = 16 };
    peek(p);
    const char *start = p->at, *name;
    TRY(skip_value(p, 0));
    if (!*others)
        TRY(json_keep(p->cx, p->keep, *others = cJSON_CreateObject()));
    if ((size_t)(p->at - start) > MIB || cJSON_GetArraySize(*others) == MOST_OPTIONS)
        return fail_at(p->cx, "",
                       "The body has no place for \"%.*s\" at this size. Check the key's spelling.",
                       SPAN_EXCERPT(key));
    cJSON *value;
    TRY(arena_text(p->cx, p->keep, key.data, key.size, &name));
    TRY(json_parse(p->cx, (span){start, (size_t)(p->at - start)}, &value));
    json_add(*others, name, value);
    return OK;
}

status json_lists_read(ctx *cx, span text, json_list *lists, size_t count, arena *keep, cJSON **others) {
    parser p = {.cx = cx, .keep = keep, .start = text.data, .at = text.data, .end = text.data + text.size};
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED, "The JSON is not UTF-8 text at byte %zu.", valid);
    *others = NULL;
    if (!accept(&p, '{'))
        return unexpected(&p, "an object");
    for (bool more = !accept(&p, '}'); more;) {
        span key;
        TRY(read_string(&p, &key));
        if (!accept(&p, ':'))
            return unexpected(&p, "a colon");
        json_list *list = lists;
        while (list < lists + count && !span_is(key, list->key))
            list++;
        bool wanted = list < lists + count && peek(&p) != 'n';
        TRY(wanted ? read_list(&p, list) : read_option(&p, key, others));
        TRY(end_item(&p, '}', &more));
    }
    return peek(&p) ? unexpected(&p, "the end") : OK;
}
