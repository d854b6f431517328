/* Cuts CSV text into cells. A first, quick pass finds where rows start; parts are then scanned in parallel.
 */
#include "core/data/read/csv.h"

static const size_t PART_BYTES = 256 * KIB;

typedef struct {
    span text;
    const size_t *part_offsets; /* where each part starts, then the end */
} csv_file;

typedef struct {
    const char *start, *at, *end;
} cursor;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static size_t line_at(const char *start, const char *at) {
    size_t line = 1;
    for (const char *c = start; c < at; c++)
        line += *c == '\r' || (*c == '\n' && (c == start || c[-1] != '\r'));
    return line;
}

static bool skip_blank_lines(cursor *c) {
    while (c->at < c->end && is_line_end(*c->at))
        c->at++;
    return c->at < c->end;
}

static status undouble_quotes(ctx *cx, span *text, arena *keep) {
    char *plain = TRY_RAW(cx, keep, char, text->size);
    size_t size = 0;
    for (size_t i = 0; i < text->size; i += 1 + (text->data[i] == '"'))
        plain[size++] = text->data[i];
    *text = (span){plain, size};
    return OK;
}

/* With a NULL `keep`, only moves past it. */
static status read_quoted(ctx *cx, cursor *c, arena *keep, span *out) {
    const char *open = c->at, *close = open;
    bool doubled = false;
    while ((close = memchr(close + 1, '"', (size_t)(c->end - close - 1))) && close + 1 < c->end &&
           close[1] == '"') {
        close++;
        doubled = true;
    }
    if (close)
        for (c->at = close + 1; c->at < c->end && *c->at == ' ';)
            c->at++;
    if (!close || (c->at < c->end && *c->at != ',' && !is_line_end(*c->at)))
        return fail(cx, E_MALFORMED,
                    "The quote opened on line %zu is not closed at the end of its cell. Close it, and "
                    "write a quote inside a cell as two.",
                    line_at(c->start, open));
    *out = (span){open + 1, (size_t)(close - open - 1)};
    return doubled && keep ? undouble_quotes(cx, out, keep) : OK;
}

/* Reads one row, stores its first `width` cells, and counts them all. */
static status read_row(ctx *cx, cursor *c, arena *keep, cell *cells, size_t width, size_t *count) {
    for (*count = 0;; c->at++) {
        while (c->at < c->end && *c->at == ' ')
            c->at++;
        span text = {c->at};
        if (c->at < c->end && *c->at == '"') {
            TRY(read_quoted(cx, c, keep, &text));
        } else {
            while (c->at < c->end && *c->at != ',' && !is_line_end(*c->at))
                c->at++;
            text = span_trim((span){text.data, (size_t)(c->at - text.data)});
        }
        if (text.size > MAX_CELL_BYTES)
            return fail(cx, E_TOO_LARGE, "A cell on line %zu is longer than %d bytes.",
                        line_at(c->start, c->at), MAX_CELL_BYTES);
        if (*count < width)
            cells[*count] = (cell){text.data, (uint32_t)text.size, CELL_TEXT};
        ++*count;
        if (c->at == c->end || *c->at != ',')
            return OK;
    }
}

static status skip_row(ctx *cx, cursor *c) {
    size_t count;
    return read_row(cx, c, NULL, NULL, 0, &count);
}

static cursor part_cursor(const csv_file *file, size_t part) {
    const char *start = file->text.data;
    return (cursor){start, start + file->part_offsets[part], start + file->part_offsets[part + 1]};
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    cursor c = part_cursor(source->state, part);
    size_t rows = source->part_starts[part + 1] - source->part_starts[part], count;
    cell *cells = TRY_RAW(cx, keep, cell, rows * source->width);
    for (size_t i = 0; i < rows; i++) {
        skip_blank_lines(&c);
        const char *row = c.at;
        TRY(read_row(cx, &c, keep, cells + i * source->width, source->width, &count));
        if (count != source->width)
            return fail(cx, E_INVALID,
                        "Line %zu has %zu cells, but the header has %zu. Quote any cell that holds a comma.",
                        line_at(c.start, row), count, source->width);
    }
    *out = cells;
    return OK;
}

static size_t line_of(const row_source *source, size_t row) {
    size_t part = 0;
    while (source->part_starts[part + 1] <= row)
        part++;
    cursor c = part_cursor(source->state, part);
    ctx unused = {0};
    for (size_t i = source->part_starts[part]; skip_blank_lines(&c) && i < row; i++)
        status_ignore(skip_row(&unused, &c));
    return line_at(c.start, c.at);
}

static status read_header(ctx *cx, cursor *c, arena *keep, row_source *out) {
    SCRATCH(tmp, cx);
    cursor ahead = *c;
    TRY(read_row(cx, &ahead, NULL, NULL, 0, &out->width));
    if (out->width > MAX_COLUMNS)
        return fail(cx, E_TOO_LARGE, "The header has %zu columns; the limit is %d.", out->width, MAX_COLUMNS);
    cell *cells = TRY_NEW(cx, tmp, cell, out->width);
    TRY(read_row(cx, c, tmp, cells, out->width, &out->width));
    for (size_t j = 0; j < out->width; j++) {
        char made_up[32];
        text_format(made_up, sizeof made_up, "column_%zu", j + 1);
        span name = cells[j].size ? cell_text(cells[j]) : span_of(made_up);
        uint32_t id;
        TRY(dictionary_add(cx, &out->names, keep, name, &id));
        if (id != j)
            return fail(cx, E_INVALID, "Columns %u and %zu are both named \"%.*s\"; rename one.", id + 1,
                        j + 1, SPAN_EXCERPT(name));
    }
    return OK;
}

static status find_parts(ctx *cx, cursor *c, arena *keep, csv_file *file, row_source *out) {
    size_t most = file->text.size / PART_BYTES + 2;
    size_t *offsets = TRY_RAW(cx, keep, size_t, most), *starts = TRY_RAW(cx, keep, size_t, most);
    for (; skip_blank_lines(c); out->rows++) {
        size_t offset = (size_t)(c->at - c->start);
        if (out->parts == 0 || offset - offsets[out->parts - 1] >= PART_BYTES) {
            offsets[out->parts] = offset;
            starts[out->parts++] = out->rows;
        }
        TRY(skip_row(cx, c));
    }
    offsets[out->parts] = file->text.size;
    starts[out->parts] = out->rows;
    file->part_offsets = offsets;
    out->part_starts = starts;
    return OK;
}

status csv_open(ctx *cx, span text, arena *keep, row_source *out) {
    if (span_starts(text, "\xEF\xBB\xBF"))
        text = span_from(text, 3);
    size_t valid = text_valid_length(text);
    if (valid < text.size)
        return fail(cx, E_MALFORMED, "Line %zu is not UTF-8 text. Save the file as UTF-8.",
                    line_at(text.data, text.data + valid));
    csv_file *file = TRY_NEW(cx, keep, csv_file, 1);
    file->text = text;
    *out = (row_source){.scan = scan, .unit = "line", .position_of = line_of, .state = file};
    cursor c = {text.data, text.data, text.data + text.size};
    if (!skip_blank_lines(&c))
        return fail(cx, E_MALFORMED, "The body is empty. Send a table, as in curl --data-binary @table.csv.");
    TRY(read_header(cx, &c, keep, out));
    TRY(find_parts(cx, &c, keep, file, out));
    if (out->rows == 0)
        return fail(cx, E_INVALID,
                    "There are no data rows after line 1. If you sent the file with curl -d, which strips "
                    "line ends, use --data-binary.");
    return OK;
}
