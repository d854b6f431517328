/*     % a comment
 *     @relation parts
 *     @attribute 'part length' numeric
 *     @attribute kind {a,b}
 *     @data
 *     1.5,b
 *     {0 1.5}          a sparse row: what it leaves out is 0, or a nominal attribute's first value
 */
#include "core/io/arff.h"

#include "core/io/cells/values.h"
#include "core/io/csv/csv_cursor.h"

enum { PART_BYTES = 1 << 17, PART_CELLS = 1 << 16 };

typedef struct {
    span text;
    const cell *defaults;  /* for sparse rows */
    const size_t *offsets; /* of each part's first row */
} arff_file;

/* Takes the next line that is neither blank nor a comment off the front of `rest`. */
static bool take_line(span *rest, span *line) {
    while (rest->size) {
        const char *next = line_after(rest->data, rest->data + rest->size);
        *line = trim_blanks((span){rest->data, (size_t)(next - rest->data)});
        *rest = span_from(*rest, (size_t)(next - rest->data));
        if (line->size && line->data[0] != '%')
            return true;
    }
    return false;
}

static bool take_keyword(span *line, const char *word) {
    size_t size = strlen(word);
    bool found = line->size >= size && strncasecmp(line->data, word, size) == 0 &&
                 (line->size == size || strchr(" \t%", line->data[size]));
    *line = found ? span_trim(span_from(*line, size)) : *line;
    return found;
}

static bool take_mark(span *line, char mark) {
    bool found = line->size && line->data[0] == mark;
    *line = span_trim(span_from(*line, found));
    return found;
}

bool is_arff(span text) {
    span line;
    return text.size && strchr("%@ \t\r\n", text.data[0]) && take_line(&text, &line) &&
           take_keyword(&line, "@relation");
}

typedef struct {
    ctx *cx;
    arena *keep;
    span text, line; /* the whole file, and what is left of the current line */
} arff_cursor;

static status refuse_line(const arff_cursor *c, const char *cause) {
    return fail(c->cx, E_MALFORMED, "Line %zu of the ARFF file %s.", line_number(c->text.data, c->line.data),
                cause);
}

static status undo_escapes(const arff_cursor *c, cell *value) {
    char *plain = TRY_RAW(c->cx, c->keep, char, value->size);
    uint32_t size = 0;
    for (const char *at = value->data; at < value->data + value->size; at++) {
        bool escaped = *at == '\\';
        at += escaped;
        plain[size++] = (char)(!escaped     ? *at
                               : *at == 'n' ? '\n'
                               : *at == 'r' ? '\r'
                               : *at == 't' ? '\t'
                                            : *at);
    }
    *value = (cell){plain, size, CELL_STRING};
    return OK;
}

/* A value in single or double quotes, or a bare one that ends at any of `stops`. A bare ? is missing. */
static status take_value(arff_cursor *c, const char *stops, cell *out) {
    span line = c->line;
    bool quoted = line.size && (line.data[0] == '\'' || line.data[0] == '"'), escaped = false;
    size_t end = quoted;
    for (; end < line.size && (quoted ? line.data[end] != line.data[0]
                                      : is_digit(line.data[end]) || !strchr(stops, line.data[end]));
         end++) {
        bool escape = quoted && line.data[end] == '\\';
        escaped |= escape;
        end += escape;
    }
    if (quoted && end >= line.size)
        return refuse_line(
            c, "has a quote that is not closed. Close it, and write a quote inside a value as \\'");
    if (end > MAX_CELL_BYTES)
        return refuse_line(c, "has a value that is longer than 1 MiB. Shorten it");
    span text = span_trim((span){line.data + quoted, end - quoted});
    text = escaped ? (span){line.data + 1, end - 1} : text;
    bool missing = !quoted && span_is(text, "?");
    *out = (cell){text.data, missing ? 0 : (uint32_t)text.size, missing ? CELL_NULL : CELL_STRING};
    c->line = span_trim(span_from(line, end + quoted));
    return escaped ? undo_escapes(c, out) : OK;
}

/* A date's pattern is Java's, such as dd/MM/yyyy. Only the order of its day and month needs telling. */
static notation order_of_pattern(span pattern) {
    const char *day = memchr(pattern.data, 'd', pattern.size),
               *month = memchr(pattern.data, 'M', pattern.size);
    return !day || !month ? NOTATION_UNKNOWN : day < month ? NOTATION_DAY_FIRST : NOTATION_MONTH_FIRST;
}

static status read_attribute(arff_cursor *c, span *name, column *declared, cell *left_out) {
    cell word;
    TRY(take_value(c, " \t{", &word));
    *name = cell_text(word);
    *declared = (column){.type = COLUMN_CATEGORY};
    *left_out = (cell){"", 0, CELL_NULL};
    if (take_mark(&c->line, '{'))
        return take_value(c, ",}", left_out);
    TRY(take_value(c, " \t[(%", &word));
    if (is_one_of(cell_text(word), WORDS("numeric", "real", "integer"))) {
        *declared = (column){.type = COLUMN_NUMBER, .notation = NOTATION_POINT};
        *left_out = (cell){"0", 1, CELL_LITERAL};
    } else if (is_one_of(cell_text(word), WORDS("date"))) {
        *declared = (column){.type = COLUMN_DATE, .notation = order_of_pattern(c->line)};
    } else if (!is_one_of(cell_text(word), WORDS("string"))) {
        return refuse_line(c, "has a type that is not numeric, string, date or a list of values in braces. A "
                              "relational attribute must be flattened");
    }
    return OK;
}

/* Leaves `rest` after the @data line. */
static status read_header(ctx *cx, span *rest, arena *keep, arff_file *file, row_source *out) {
    BUFFER(names, cx);
    BUFFER(columns, cx);
    BUFFER(defaults, cx);
    arff_cursor c = {cx, keep, file->text, *rest};
    for (;;) {
        if (!take_line(rest, &c.line))
            return fail(cx, E_MALFORMED,
                        "The ARFF file has no @data line. Send it whole, with curl --data-binary.");
        if (take_keyword(&c.line, "@relation"))
            continue;
        if ((names.size && take_keyword(&c.line, "@data")) || names.size / sizeof(span) > MAX_COLUMNS)
            break;
        if (!take_keyword(&c.line, "@attribute"))
            return refuse_line(&c, "should be an @attribute, since no @data follows one above it");
        span name;
        column declared;
        cell left_out;
        TRY(read_attribute(&c, &name, &declared, &left_out));
        buffer_add(&names, &name, sizeof name);
        buffer_add(&columns, &declared, sizeof declared);
        buffer_add(&defaults, &left_out, sizeof left_out);
        TRY(buffer_status(cx, &names));
    }
    TRY(buffer_keep(cx, &columns, keep, (void **)&out->typed));
    TRY(buffer_keep(cx, &defaults, keep, (void **)&file->defaults));
    return source_name_columns(cx, out, (const span *)names.data, names.size / sizeof(span), keep);
}

static bool is_spent(span line) {
    return !line.size || line.data[0] == '%';
}

static status read_sparse_row(arff_cursor *c, size_t width, cell *row) {
    for (double last = -1, index; !take_mark(&c->line, '}'); last = index) {
        cell word;
        TRY(take_value(c, " \t,}", &word));
        if (!number_read(cell_text(word), &index) || !number_is_whole(index) || index <= last ||
            index >= (double)width)
            return refuse_line(c, "is not a sparse row such as {0 1.5, 3 red}, with rising indices below the "
                                  "number of attributes");
        TRY(take_value(c, ",}", &row[(size_t)index]));
        take_mark(&c->line, ',');
    }
    return OK;
}

/* Values are separated by commas or, in a line that has none, by blanks. */
static status read_dense_row(arff_cursor *c, size_t width, cell *row) {
    const char *stops = width == 1 || memchr(c->line.data, ',', c->line.size) ? ",%" : " \t%";
    for (size_t j = 0; j < width; j++) {
        if (j && !take_mark(&c->line, ',') && is_spent(c->line))
            return refuse_line(c,
                               "has fewer values than there are attributes. Write ? for one that is missing");
        TRY(take_value(c, stops, &row[j]));
    }
    return OK;
}

static status read_row(arff_cursor *c, const row_source *source, cell *row) {
    bool sparse = take_mark(&c->line, '{');
    if (sparse)
        copy_bytes(row, ((const arff_file *)source->state)->defaults, source->width * sizeof *row);
    TRY((sparse ? read_sparse_row : read_dense_row)(c, source->width, row));
    for (size_t j = 0; j < source->width; j++) /* so that no other decimal mark is tried on it */
        if (source->typed[j].type == COLUMN_NUMBER && row[j].size)
            row[j].kind = CELL_LITERAL;
    take_mark(&c->line, ',');
    if (take_mark(&c->line, '{'))
        return refuse_line(c, "ends in a weight. Make the weights an attribute, and name it in \"weights\"");
    return is_spent(c->line)
               ? OK
               : refuse_line(c, "has more values than there are attributes. Quote any that holds a comma");
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    const arff_file *file = source->state;
    size_t rows = source->part_starts[part + 1] - source->part_starts[part];
    cell *cells = TRY_RAW(cx, keep, cell, rows * source->width);
    *out = cells;
    arff_cursor c = {cx, keep, file->text};
    span rest = span_from(file->text, file->offsets[part]);
    for (size_t i = 0; i < rows && take_line(&rest, &c.line); i++)
        TRY(read_row(&c, source, cells + i * source->width));
    return OK;
}

static size_t line_of(const row_source *source, size_t row) {
    const arff_file *file = source->state;
    span rest = span_from(file->text, file->offsets[0]), line = rest;
    for (size_t i = 0; i <= row; i++)
        take_line(&rest, &line);
    return line_number(file->text.data, line.data);
}

static status find_parts(ctx *cx, span rest, arena *keep, arff_file *file, row_source *out) {
    BUFFER(starts, cx);
    BUFFER(offsets, cx);
    size_t first = 0, from = 0;
    for (span line; take_line(&rest, &line); out->rows++) {
        size_t offset = (size_t)(line.data - file->text.data);
        if (out->rows && offset - from < PART_BYTES && (out->rows - first) * out->width < PART_CELLS)
            continue;
        TRY(check_cell_count(cx, "ARFF file", out->rows, out->width, file->text.size));
        first = out->rows;
        from = offset;
        buffer_add(&starts, &first, sizeof first);
        buffer_add(&offsets, &from, sizeof from);
        out->parts++;
    }
    buffer_add(&starts, &out->rows, sizeof out->rows);
    TRY(buffer_keep(cx, &starts, keep, (void **)&out->part_starts));
    return buffer_keep(cx, &offsets, keep, (void **)&file->offsets);
}

status arff_open(ctx *cx, span text, arena *keep, row_source *out) {
    arff_file *file = TRY_NEW(cx, keep, arff_file, 1);
    file->text = text;
    TRY(read_header(cx, &text, keep, file, out));
    out->scan = scan;
    out->unit = "line";
    out->position_of = line_of;
    out->state = file;
    return find_parts(cx, text, keep, file, out);
}
