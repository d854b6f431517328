#include "core/io/csv/csv_cursor.h"

#include "core/io/cells/bytes.h"
#include "core/io/cells/values.h"
#include "core/io/csv/formula_guard.h"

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
    for (int at = 0; delimiter == ' ' && at < BLOCK; at += 16)
        marks |= (uint64_t)bytes_mask(bytes_load(block + at) == '\t') << at;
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

static bool undouble_quotes(ctx *cx, cell *c, arena *keep) {
    char *plain = arena_allocate(cx, keep, c->size, false);
    uint32_t size = 0;
    for (size_t i = 0; plain && i < c->size; i += 1 + (c->data[i] == '"'))
        plain[size++] = c->data[i];
    *c = (cell){plain, size, CELL_TEXT, .quoted = true};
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
            return (char)(mark == '"' || span_trim((span){after, (size_t)(c->at - after)}).size ? '\0'
                                                                                                : mark);
        *doubled = true;
    }
}

/* Python on Windows is apt to end lines with CR CR LF. */
static size_t line_end_size(const char *at, const char *end) {
    span rest = {at, (size_t)(end - at)};
    return span_starts(rest, "\r\r\n") ? 3 : span_starts(rest, "\r\n") ? 2 : rest.size > 0;
}

/* A cell that may be empty, padded, quoted, guarded or too long, whose first mark is `*mark`. With a NULL
 * `out`, only moves past it. */
static inline __attribute__((always_inline)) csv_fault read_odd_cell(ctx *cx, csv_cursor *c, const char *from,
                                                                     char *mark, arena *keep, cell *out) {
    span text = span_trim((span){from, (size_t)(c->at - from)});
    bool doubled = false, quoted = *mark == '"' && !text.size;
    if (quoted && !(*mark = pass_quoted(c, &text, &doubled)))
        return CSV_OPEN_QUOTE;
    for (; *mark == '"'; text = span_trim((span){from, (size_t)(c->at - from)}))
        *mark = next_mark(c);
    if (!out)
        return CSV_SOUND;
    if (text.size > MAX_CELL_BYTES)
        return CSV_LONG_CELL;
    span whole = {from, (size_t)(c->at - from)};
    text = is_accounting_zero(whole) && c->delimiter != '|' ? whole : csv_unguard(text);
    *out = (cell){text.data, (uint32_t)text.size, CELL_TEXT, quoted};
    return !doubled || undouble_quotes(cx, out, keep) ? CSV_SOUND : CSV_NO_MEMORY;
}

csv_fault csv_read_row(ctx *cx, csv_cursor *cursor, arena *keep, cell *cells, size_t room, csv_row *out) {
    csv_cursor c = *cursor; /* a copy can stay in registers */
    size_t count = 0;
    char mark;
    for (const char *from = c.at;; from = c.at + 1) {
        mark = next_mark(&c);
        size_t size = (size_t)(c.at - from);
        if (__builtin_expect(mark != '"' && size - 1 < MAX_CELL_BYTES && (uint8_t)*from > '\'' &&
                                 (uint8_t)c.at[-1] > ' ',
                             1)) {
            if (count < room)
                cells[count] = (cell){from, (uint32_t)size, CELL_TEXT};
            count++;
        } else if (size || mark == '"' ||
                   c.delimiter != ' ') { /* a run of spaces and tabs is one delimiter */
            csv_fault fault = read_odd_cell(cx, &c, from, &mark, keep, count < room ? &cells[count] : NULL);
            count++;
            if (fault) {
                out->text.data = from;
                return fault;
            }
        }
        if (mark != c.delimiter && mark != '\t') /* a tab is a mark only where it separates */
            break;
    }
    *out = (csv_row){{cursor->at, (size_t)(c.at - cursor->at)}, count};
    for (size_t size = mark == '\r' ? line_end_size(c.at, c.end) : 1; size > 1; size--)
        next_mark(&c);
    cursor->at = c.at + (c.at < c.end);
    cursor->block = c.block;
    cursor->marks = c.marks;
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

row_content csv_examine_row(span row, char delimiter) {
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
