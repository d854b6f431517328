#include "core/data/read/json_rows.h"

#include "core/base/json.h"

typedef struct {
    ctx *cx;
    arena *keep;
    const char *start, *at, *end;
    const dictionary *wanted;
    bool keyed; /* the rows are objects */
    size_t rows, width;
    buffer *cells;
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

static status read_array_row(parser *p) {
    size_t count = 0;
    for (bool more = !accept(p, ']'); more; count++) {
        cell value;
        TRY(read_cell(p, &value));
        buffer_add(p->cells, &value, sizeof value);
        TRY(end_item(p, ']', &more));
    }
    if (p->rows > 0 && count != p->width)
        return fail_at(p->cx, "rows", "Row %zu has %zu values, but the first has %zu.", p->rows + 1, count,
                       p->width);
    p->width = count;
    return OK;
}

/* Keys nearly always come in the order wanted, so the next one is tried before any lookup. */
static uint32_t find_key(const dictionary *wanted, span key, size_t likely, bool *exact) {
    *exact = true;
    if (likely < wanted->count && wanted->texts[likely].size == key.size &&
        memcmp(wanted->texts[likely].data, key.data, key.size) == 0)
        return (uint32_t)likely;
    uint32_t id = dictionary_find(wanted, key);
    *exact = id != NOT_FOUND;
    return *exact ? id : dictionary_match(wanted, key);
}

/* How well each cell's key matched so far. */
enum { UNMATCHED, MATCHED_BY_CASE, MATCHED_EXACTLY };

static status read_object_row(parser *p, uint8_t *matches) {
    cell *row = (cell *)buffer_room(p->cells, p->width * sizeof *row);
    if (!row)
        return buffer_status(p->cx, p->cells);
    p->cells->size += p->width * sizeof *row;
    memset(row, 0, p->width * sizeof *row);
    memset(matches, UNMATCHED, p->width);
    size_t likely = 0;
    for (bool more = !accept(p, '}'); more;) {
        span key;
        bool exact;
        TRY(read_string(p, &key));
        if (!accept(p, ':'))
            return unexpected(p, "a colon");
        uint32_t id = find_key(p->wanted, key, likely, &exact);
        uint8_t match = exact ? MATCHED_EXACTLY : MATCHED_BY_CASE;
        if (id == NOT_FOUND || matches[id] > match) {
            TRY(skip_value(p, 0));
        } else if (matches[id] == match) {
            return fail_at(p->cx, "rows", "Row %zu gives \"%.*s\" twice; keep one.", p->rows + 1,
                           SPAN_EXCERPT(key));
        } else {
            TRY(read_cell(p, &row[id]));
            matches[id] = match;
            likely = id + 1;
        }
        TRY(end_item(p, '}', &more));
    }
    return OK;
}

static status read_rows(parser *p) {
    if (!accept(p, '['))
        return fail_at(p->cx, "rows", "\"rows\" must be a list of rows, each an object or an array.");
    p->keyed = peek(p) != '[';
    p->width = p->wanted->count;
    uint8_t *matches = TRY_RAW(p->cx, p->keep, uint8_t, p->width);
    for (bool more = !accept(p, ']'); more; p->rows++) {
        if (!peek(p))
            return unexpected(p, "a row");
        if (!accept(p, p->keyed ? '{' : '['))
            return fail_at(p->cx, "rows",
                           "Row %zu is not an %s. Send {\"rows\": [...]} with every row an object, or every "
                           "row an array.",
                           p->rows + 1,
                           p->rows == 0 ? "object or array"
                           : p->keyed   ? "object"
                                        : "array");
        TRY(p->keyed ? read_object_row(p, matches) : read_array_row(p));
        TRY(end_item(p, ']', &more));
    }
    return buffer_status(p->cx, p->cells);
}

static status read_other_member(parser *p, span key, cJSON **others) {
    enum { MOST_OTHERS = 16 };
    peek(p);
    const char *start = p->at, *name;
    TRY(skip_value(p, 0));
    if (!*others)
        TRY(json_keep(p->cx, p->keep, *others = cJSON_CreateObject()));
    if ((size_t)(p->at - start) > 4 * MIB || cJSON_GetArraySize(*others) == MOST_OTHERS)
        return fail_at(p->cx, "rows", "The body is not a list of rows. Send {\"rows\": [...]}.");
    cJSON *value;
    TRY(arena_text(p->cx, p->keep, key.data, key.size, &name));
    TRY(json_parse(p->cx, (span){start, (size_t)(p->at - start)}, &value));
    json_add(*others, name, value);
    return OK;
}

static status read_body(parser *p, bool *has_rows, cJSON **others) {
    if ((*has_rows = peek(p) == '['))
        return read_rows(p);
    if (!accept(p, '{'))
        return unexpected(p, "{\"rows\": [...]}");
    for (bool more = !accept(p, '}'); more;) {
        span key;
        TRY(read_string(p, &key));
        if (!accept(p, ':'))
            return unexpected(p, "a colon");
        if (span_is(key, "rows") && *has_rows)
            return fail(p->cx, E_MALFORMED, "The JSON has the key \"rows\" twice; keep one.");
        *has_rows |= span_is(key, "rows");
        TRY(span_is(key, "rows") ? read_rows(p) : read_other_member(p, key, others));
        TRY(end_item(p, '}', &more));
    }
    return OK;
}

static status name_positions(const parser *p, const cJSON *columns, size_t positional, row_source *out) {
    if (!columns && p->width != positional)
        return fail_at(p->cx, "rows",
                       "Each row has %zu values, but the model takes %zu. Send them in the order of "
                       "its \"features\", or name them with \"columns\".",
                       p->width, positional);
    if (!columns)
        return OK;
    out->names = (dictionary){0};
    const cJSON *name;
    cJSON_ArrayForEach(name, columns) {
        uint32_t known = out->names.count, id = 0;
        if (cJSON_IsString(name))
            TRY(dictionary_add(p->cx, &out->names, p->keep, span_of(name->valuestring), &id));
        if (out->names.count == known)
            return fail_at(p->cx, "columns", "\"columns\" must be a list of different names.");
    }
    if (out->names.count != p->width)
        return fail_at(p->cx, "columns", "Each row has %zu values, but \"columns\" names %u.", p->width,
                       out->names.count);
    return OK;
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **cells) {
    *cells = (const cell *)source->state + source->part_starts[part] * source->width;
    return OK;
}

static size_t row_number(const row_source *source, size_t row) {
    return row + 1;
}

static status make_source(parser *p, row_source *out) {
    enum { PART_CELLS = 16384 };
    size_t part_rows = MAX(PART_CELLS / MAX(p->width, 1), 16), parts = divide_up(p->rows, part_rows);
    size_t *starts = TRY_RAW(p->cx, p->keep, size_t, parts + 1);
    for (size_t part = 0; part <= parts; part++)
        starts[part] = MIN(part * part_rows, p->rows);
    void *cells;
    TRY(buffer_keep(p->cx, p->cells, p->keep, &cells));
    *out = (row_source){.rows = p->rows,
                        .width = p->width,
                        .names = *p->wanted,
                        .parts = parts,
                        .part_starts = starts,
                        .scan = scan,
                        .unit = "row",
                        .position_of = row_number,
                        .state = cells};
    return OK;
}

status json_rows_open(ctx *cx, span text, const dictionary *wanted, size_t positional, arena *keep,
                      row_source *out, cJSON **others) {
    BUFFER(cells, cx);
    parser p = {.cx = cx,
                .keep = keep,
                .start = text.data,
                .at = text.data,
                .end = text.data + text.size,
                .wanted = wanted,
                .cells = &cells};
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED, "The JSON is not UTF-8 text at byte %zu.", valid);
    bool has_rows;
    *out = (row_source){0};
    *others = NULL;
    TRY(read_body(&p, &has_rows, others));
    if (peek(&p))
        return unexpected(&p, "the end");
    if (!has_rows)
        return OK;
    TRY(make_source(&p, out));
    return p.keyed ? OK : name_positions(&p, json_get(*others, "columns"), positional, out);
}
