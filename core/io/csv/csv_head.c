#include "core/io/csv/csv_head.h"

/* Past this many bytes, a few rows are enough. */
enum { HEAD_BYTES = 1 << 18, FEW_ROWS = 8 };

static status read_head_row(ctx *cx, csv_cursor *c, arena *keep, head_row *out) {
    csv_cursor ahead = *c;
    *out = (head_row){0};
    out->fault = csv_read_row(cx, &ahead, NULL, NULL, 0, &out->row);
    if (!out->fault && csv_row_content(out->row.text, c->delimiter) != ROW_DATA) {
        *c = ahead;
        return OK;
    }
    size_t room = out->fault ? 1 : MIN(out->row.count, MAX_COLUMNS + 1);
    cell *cells = TRY_NEW(cx, keep, cell, room);
    if (!out->fault && (out->fault = csv_read_row(cx, c, keep, cells, room, &out->row)) == CSV_NO_MEMORY)
        return E_MEMORY;
    if (out->fault) {
        const char *next = line_after(c->at, c->end);
        out->row = (csv_row){{c->at, (size_t)(next - c->at)}, 1};
        cells[0] = (cell){c->at, 1, CELL_TEXT};
        *c = csv_cursor_at(next, c->end, c->delimiter);
    }
    out->row.count = MIN(out->row.count, room);
    out->cells = cells;
    out->next = c->at;
    for (size_t j = 0; j < out->row.count; j++) {
        out->filled += cells[j].size > 0;
        out->extent = cells[j].size ? j + 1 : out->extent;
    }
    return OK;
}

static size_t rows_of_width(const csv_head *head, size_t width) {
    size_t count = 0;
    for (size_t i = 0; i < head->count; i++)
        count += head->rows[i].row.count == width;
    return count;
}

/* Lines of one cell may be titles, so a wider count wins if most rows keep to it once it has begun. */
static size_t commonest_width(const csv_head *head) {
    size_t width = 1, most = 0;
    for (size_t i = 0; i < head->count; i++) {
        size_t cells = head->rows[i].row.count,
               rows = cells > 1 && cells != width ? rows_of_width(head, cells) : 0;
        bool steady = i == 0 || (rows > 1 && 2 * rows > head->count - i);
        if (steady && rows > most) {
            width = cells;
            most = rows;
        }
    }
    return width;
}

/* Whether the rows under `header` start with R's row names, which have no cell in the header. They are
 * distinct, and either quoted as the header is, or count from 1, or are cut by tabs, which no stray delimiter
 * explains. */
static bool has_row_names(const csv_head *head, const head_row *header) {
    enum { FEWEST_UNQUOTED = 3 };
    const head_row *first = header + 1, *end = head->rows + head->count;
    bool quoted = header->cells[0].quoted, counted = true, last_is_filled = false;
    for (const head_row *r = first; r < end; r++) {
        quoted &= r->cells[0].quoted;
        counted &= span_is(cell_text(r->cells[0]), NUMBER_TEXT((double)(r - header)));
        last_is_filled |= r->extent == r->row.count;
        if (head_count_text(head, (size_t)(r + 1 - head->rows), 0, cell_text(r->cells[0])))
            return false;
    }
    for (size_t j = 0; j < first->extent; j++) {
        size_t values, words;
        head_count_contents(head, (size_t)(first - head->rows) + 1, j, &values, &words);
        if (values > words && head_cell_content(first, j) == HOLDS_WORD)
            return false; /* the header is this row, under a title */
    }
    bool plausible = end - first >= FEWEST_UNQUOTED && header->row.count > 1 &&
                     head_cell_content(header, 0) == HOLDS_WORD &&
                     (counted || (head->delimiter == '\t' && head_count_values(first)));
    return last_is_filled && (quoted || plausible);
}

/* Makes the header of R's write.table like that of its write.csv, which starts with a blank name. */
static status make_room_for_row_names(ctx *cx, csv_head *head, arena *keep) {
    if (head->count < 2)
        return OK;
    head_row *header = &head->rows[head->count - 1];
    size_t width = header->row.count;
    while (header > head->rows && header->row.count == width)
        header--;
    if (header->row.count + 1 != width || header->filled + 1 != width || header->fault ||
        header->next != header[1].row.text.data || has_note_label(header) || !has_row_names(head, header))
        return OK;
    cell *cells = TRY_RAW(cx, keep, cell, width);
    cells[0] = (cell){"", 0, CELL_TEXT};
    copy_bytes(cells + 1, header->cells, header->row.count * sizeof *cells);
    header->cells = cells;
    header->row.count = header->extent = width;
    header->over_row_names = true;
    return OK;
}

status csv_head_read(ctx *cx, span text, char delimiter, size_t most, arena *keep, csv_head *out) {
    csv_cursor c = csv_cursor_at(text.data, text.data + text.size, delimiter);
    out->delimiter = delimiter;
    out->count = 0;
    while (c.at < c.end && out->count < most && (out->count < FEW_ROWS || c.at - text.data < HEAD_BYTES)) {
        TRY(read_head_row(cx, &c, keep, &out->rows[out->count]));
        out->count += out->rows[out->count].cells != NULL;
    }
    TRY(make_room_for_row_names(cx, out, keep));
    out->width = commonest_width(out);
    return OK;
}

cell_content head_cell_content(const head_row *r, size_t j) {
    if (j >= r->row.count || !r->cells[j].size || is_missing_marker(cell_text(r->cells[j])))
        return HOLDS_NOTHING;
    if (is_accounting_zero(cell_text(r->cells[j])))
        return HOLDS_VALUE;
    double value;
    for (notation way = NOTATION_POINT; way <= NOTATION_MONTH_FIRST; way++)
        if (read_value(cell_text(r->cells[j]), way, &value))
            return HOLDS_VALUE;
    return is_amount(cell_text(r->cells[j]), &(span){0}) ? HOLDS_VALUE : HOLDS_WORD;
}

size_t head_count_values(const head_row *r) {
    size_t values = 0;
    for (size_t j = 0; j < r->extent; j++)
        values += head_cell_content(r, j) == HOLDS_VALUE;
    return values;
}

size_t head_count_text(const csv_head *head, size_t first, size_t j, span text) {
    size_t count = 0;
    for (const head_row *r = head->rows + first; r < head->rows + head->count; r++)
        count += j < r->extent && span_equal(cell_text(r->cells[j]), text);
    return count;
}

void head_count_contents(const csv_head *head, size_t first, size_t j, size_t *values, size_t *words) {
    enum { ENOUGH = 8 };
    *values = *words = 0;
    for (size_t i = first; i < head->count && *values + *words < ENOUGH; i++) {
        cell_content content = head_cell_content(&head->rows[i], j);
        *values += content == HOLDS_VALUE;
        *words += content == HOLDS_WORD;
    }
}

static size_t bytes_in_values(const csv_head *head) {
    size_t bytes = 0;
    for (size_t i = head->count - MIN(head->count, FEW_ROWS); i < head->count; i++)
        for (size_t j = 0; j < head->rows[i].extent; j++)
            bytes += head_cell_content(&head->rows[i], j) == HOLDS_VALUE ? head->rows[i].cells[j].size : 0;
    return bytes;
}

/* Commas cut "1,5;2,5" as evenly as semicolons do, but leave a cell that is no number. */
static bool cuts_better(const csv_head *head, const csv_head *best, char usual) {
    if (head->width == 1 || best->width == 1)
        return head->width > 1;
    size_t even = rows_of_width(head, head->width), best_even = rows_of_width(best, best->width);
    if (even != best_even)
        return even > best_even;
    if (head->delimiter == usual || best->delimiter == usual)
        return head->delimiter == usual;
    size_t values = bytes_in_values(head), best_values = bytes_in_values(best);
    return values != best_values ? values > best_values : head->width >= best->width;
}

/* One name, and under it only numbers such as 1,5. */
static bool is_one_decimal_comma_column(const csv_head *head) {
    if (head->count < 2 || head->rows[0].row.count > 1 || head->rows[0].next != head->rows[1].row.text.data ||
        head_cell_content(&head->rows[0], 0) != HOLDS_WORD)
        return false;
    bool has_comma = false;
    for (const head_row *r = head->rows + 1; r < head->rows + head->count; r++) {
        if (!read_number(r->row.text, NOTATION_COMMA, &(double){0}) && !is_missing_marker(r->row.text))
            return false;
        has_comma |= r->row.count > 1;
    }
    return has_comma;
}

static bool is_even(const csv_head *head) {
    return head->width > 1 && rows_of_width(head, head->width) == head->count;
}

/* Whether a cell of the last row is several values with spaces between, and no value as a whole. */
static bool has_spaced_values(const csv_head *head) {
    const head_row *last = &head->rows[head->count - 1];
    for (size_t j = 0; j < last->extent; j++) {
        bool all_values = !last->cells[j].quoted && head_cell_content(last, j) == HOLDS_WORD;
        span word;
        for (span rest = cell_text(last->cells[j]); all_values && span_split(&rest, ' ', &word);)
            all_values =
                !word.size || is_missing_marker(word) || read_number(word, NOTATION_POINT, &(double){0});
        if (all_values)
            return true;
    }
    return false;
}

/* Spaces also occur inside cells, so they separate only where that gives even rows that are mostly numbers,
 * or explains quotes that are otherwise out of place. */
static status consider_spaces(ctx *cx, span text, arena *keep, csv_head *best) {
    const head_row *last = &best->rows[best->count - 1];
    bool doubtful = best->width == 1 ? head_cell_content(last, 0) == HOLDS_WORD
                                     : !is_even(best) || has_spaced_values(best);
    if (!doubtful)
        return OK;
    csv_head spaced;
    TRY(csv_head_read(cx, text, ' ', HEAD_ROWS, keep, &spaced));
    if (!is_even(&spaced))
        return OK;
    last = &spaced.rows[spaced.count - 1];
    if (best->rows[0].fault || 2 * head_count_values(last) > last->filled)
        *best = spaced;
    return OK;
}

static void warn_of_quoted_lines(ctx *cx, const csv_head *head) {
    bool commas = true, semicolons = true;
    for (const head_row *r = head->rows; r < head->rows + head->count; r++) {
        commas &= memchr(r->cells[0].data, ',', r->cells[0].size) != NULL;
        semicolons &= memchr(r->cells[0].data, ';', r->cells[0].size) != NULL;
    }
    if (commas || semicolons)
        ctx_warn(cx, "one_column",
                 "Each line is in quotes as a whole, so the file was read as one column. If it has more, "
                 "remove those quotes.");
}

status csv_head_guess(ctx *cx, span text, char usual, arena *keep, csv_head *out) {
    TRY(csv_head_read(cx, text, ',', HEAD_ROWS, keep, out));
    if (is_one_decimal_comma_column(out)) {
        if (usual != ';')
            ctx_warn(cx, "decimal_assumed",
                     "The file was read as one column with decimal commas. If the commas "
                     "separate two columns, pass delimiter=comma.");
        return csv_head_read(cx, text, ';', HEAD_ROWS, keep, out);
    }
    size_t seen = out->count ? (size_t)(out->rows[out->count - 1].next - text.data) : 0;
    const char others[] = {'|', ';', '\t', (char)(strchr(",|;\t", usual) ? '\0' : usual), '\0'};
    for (const char *delimiter = others; *delimiter; delimiter++) {
        if (*delimiter != ' ' && !memchr(text.data, *delimiter, seen))
            continue;
        csv_head other;
        TRY(csv_head_read(cx, text, *delimiter, HEAD_ROWS, keep, &other));
        if (cuts_better(&other, out, usual))
            *out = other;
    }
    if (usual || out->count < 2)
        return OK;
    if (out->width == 1 || out->delimiter == '\t' || out->rows[0].fault)
        TRY(consider_spaces(cx, text, keep, out));
    if (out->width == 1)
        warn_of_quoted_lines(cx, out);
    return OK;
}
