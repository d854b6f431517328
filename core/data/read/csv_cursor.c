#include "core/data/read/csv_cursor.h"

#include "core/data/read/bytes.h"

enum { BLOCK = 64 };

static inline uint64_t find_marks(const char *block, const char *end, char delimiter) {
    char padded[BLOCK];
    if (end - block < BLOCK)
        block = copy_bytes(memset(padded, 0, BLOCK), block, (size_t)(end - block));
    uint64_t marks = 0;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += 16) {
        bytes16 b = bytes_load(block + at);
        marks |= (uint64_t)bytes_mask((b == (int8_t)delimiter) | (b == '"') | (b == '\n') | (b == '\r'))
                 << at;
    }
    return marks;
}

csv_cursor csv_cursor_at(const char *at, const char *end, char delimiter) {
    return (csv_cursor){at, end, delimiter, at, find_marks(at, end, delimiter)};
}

/* Moves to the next mark and gives it. The end of the text is a last line end. */
static inline __attribute__((always_inline)) char next_mark(csv_cursor *c) {
    while (!c->marks) {
        if (c->end - c->block <= BLOCK) {
            c->at = c->end;
            return '\n';
        }
        c->block += BLOCK;
        c->marks = find_marks(c->block, c->end, c->delimiter);
    }
    c->at = c->block + __builtin_ctzll(c->marks);
    c->marks &= c->marks - 1;
    return *c->at;
}

static bool undouble_quotes(ctx *cx, span *text, arena *keep) {
    char *plain = arena_allocate(cx, keep, text->size, false);
    size_t size = 0;
    for (size_t i = 0; plain && i < text->size; i += 1 + (text->data[i] == '"'))
        plain[size++] = text->data[i];
    *text = (span){plain, size};
    return plain != NULL;
}

/* From an opening quote to the mark that ends the cell. Gives NUL if the quote is not properly closed. */
static inline __attribute__((always_inline)) char pass_quoted(csv_cursor *c, span *text, bool *doubled) {
    const char *first = c->at + 1;
    for (;;) {
        char mark = next_mark(c);
        if (c->at == c->end || (mark != '"' && c->at - first > MAX_CELL_BYTES))
            return '\0';
        if (mark != '"')
            continue;
        const char *after = c->at + 1;
        *text = (span){first, (size_t)(c->at - first)};
        mark = next_mark(c);
        if (mark != '"' || c->at != after)
            return mark == '"' || span_trim((span){after, (size_t)(c->at - after)}).size ? '\0' : mark;
        *doubled = true;
    }
}

/* Python on Windows is apt to end lines with CR CR LF. */
static size_t line_end_size(const char *at, const char *end) {
    span rest = {at, (size_t)(end - at)};
    return span_starts(rest, "\r\r\n") ? 3 : span_starts(rest, "\r\n") ? 2 : rest.size > 0;
}

csv_fault csv_read_row(ctx *cx, csv_cursor *cursor, arena *keep, cell *cells, size_t room, csv_row *out) {
    csv_cursor c = *cursor; /* a copy can stay in registers */
    size_t count = 0;
    for (const char *from = c.at;; from = c.at + 1) {
        char mark = next_mark(&c);
        span text = span_trim((span){from, (size_t)(c.at - from)});
        bool doubled = false, quoted = mark == '"' && !text.size;
        if (quoted)
            mark = pass_quoted(&c, &text, &doubled);
        for (; mark == '"'; text = span_trim((span){from, (size_t)(c.at - from)}))
            mark = next_mark(&c);
        if (!mark || (text.size > MAX_CELL_BYTES && count < room)) {
            out->text.data = from;
            return mark ? CSV_LONG_CELL : CSV_OPEN_QUOTE;
        }
        if (doubled && count < room && !undouble_quotes(cx, &text, keep))
            return CSV_NO_MEMORY;
        if (count < room)
            cells[count] = (cell){text.data, (uint32_t)text.size, CELL_TEXT};
        count += c.delimiter != ' ' || text.size || quoted; /* a run of spaces is one delimiter */
        if (is_line_end(mark))
            break;
    }
    *out = (csv_row){{cursor->at, (size_t)(c.at - cursor->at)}, count};
    for (size_t size = line_end_size(c.at, c.end); size > 1; size--)
        next_mark(&c);
    c.at += c.at < c.end;
    *cursor = c;
    return CSV_SOUND;
}

status csv_refuse(ctx *cx, const char *start, csv_fault fault, const csv_row *row) {
    if (fault == CSV_OPEN_QUOTE)
        return fail(cx, E_MALFORMED,
                    "The quote opened on line %zu is not closed at the end of its cell. Close it, and "
                    "write a quote inside a cell as two.",
                    line_number(start, row->text.data));
    if (fault == CSV_LONG_CELL)
        return fail(cx, E_TOO_LARGE, "A cell on line %zu is longer than %d bytes. Shorten it.",
                    line_number(start, row->text.data), MAX_CELL_BYTES);
    return fault == CSV_SOUND ? OK : E_MEMORY;
}

row_content csv_row_content(span row, char delimiter) {
    row_content content = ROW_EMPTY;
    for (size_t i = 0; i < row.size; i++) {
        bool empty_quotes = span_starts(span_from(row, i), "\"\"");
        if (empty_quotes || (row.data[i] == delimiter && delimiter != ' '))
            content = ROW_FILLER;
        else if (row.data[i] != ' ' && row.data[i] != '\t')
            return ROW_DATA;
        i += empty_quotes;
    }
    return content;
}

const char *line_after(const char *at, const char *end) {
    while (at < end && !is_line_end(*at))
        at++;
    return at + line_end_size(at, end);
}

size_t line_number(const char *start, const char *at) {
    size_t line = 1;
    for (const char *c = start; c < at; c++)
        line += *c == '\r' || (*c == '\n' && (c == start || c[-1] != '\r'));
    return line;
}
