#include "core/io/csv/csv_write.h"

#include "core/io/cells/values.h"
#include "core/io/csv/formula_guard.h"
#include "core/io/csv/totals.h"

void csv_write_text(buffer *out, span text) {
    bool quoted = span_trim(text).size != text.size;
    /* A spreadsheet may split on semicolons, tabs or bars too, which would start a new cell unguarded. */
    static const bool special[256] = {
        [','] = 1, ['"'] = 1, [';'] = 1, ['|'] = 1, ['\t'] = 1, ['\r'] = 1, ['\n'] = 1};
    for (size_t i = 0; i < text.size; i++)
        quoted |= special[(unsigned char)text.data[i]];
    /* Letters come after all that needs a guard, and are passed over quickly. */
    bool guarded =
        text.size && text.data[0] <= '@' && csv_needs_guard(text) && !number_read(text, &(double){0});
    if (!quoted && !guarded) {
        buffer_add(out, text.data, text.size);
        return;
    }
    if (quoted)
        buffer_char(out, '"');
    if (guarded)
        buffer_char(out, '\'');
    span piece;
    for (span rest = text; span_split(&rest, '"', &piece);) {
        buffer_add(out, piece.data, piece.size);
        if (rest.data)
            buffer_text(out, "\"\"");
    }
    if (quoted)
        buffer_char(out, '"');
}

void csv_write_header(buffer *out, const table *t) {
    for (size_t j = 0; j < t->count; j++) {
        csv_write_text(out, span_of(t->columns[j].name));
        buffer_char(out, j + 1 < t->count ? ',' : '\n');
    }
}

/* As in a libsvm file. */
static void write_sparse(buffer *out, const column *c, size_t row) {
    const sparse_matrix *m = &c->sparse;
    for (size_t at = m->starts[row]; at < m->starts[row + 1]; at++) {
        buffer_text(out, at > m->starts[row] ? " " : "");
        buffer_number(out, m->indices[at] + (c->notation == NOTATION_ONE_BASED));
        buffer_char(out, ':');
        buffer_number(out, m->values[at]);
    }
}

static void write_cell(buffer *out, const column *c, size_t row) {
    char scratch[CELL_TEXT_SIZE];
    if (c->type == COLUMN_SPARSE)
        write_sparse(out, c, row);
    else if (c->type == COLUMN_CATEGORY && is_missing_marker(column_text(c, c->values[row], scratch)))
        buffer_format(out, "\"%s\"",
                      column_text(c, c->values[row], scratch).data); /* bare, it may be a gap */
    else if (c->type != COLUMN_NUMBER)
        csv_write_text(out, column_text(c, c->values[row], scratch));
    else if (!isnan(c->values[row]))
        buffer_number(out, c->values[row]);
}

/* A reader skips a line that holds only commas, so one of the gaps is spelled out. */
static void write_empty_row(buffer *out, const table *t) {
    size_t marked = 0;
    while (marked < t->count && t->columns[marked].type != COLUMN_NUMBER &&
           t->columns[marked].type != COLUMN_DATE)
        marked++;
    buffer_text(out, marked == t->count ? "\"\"" : "");
    for (size_t j = 0; j < t->count; j++) {
        buffer_text(out, j == marked ? "NA" : "");
        buffer_char(out, j + 1 < t->count ? ',' : '\n');
    }
}

static inline void write_row(buffer *out, const table *t, size_t row,
                             void (*write)(buffer *, const column *, size_t)) {
    size_t start = out->size;
    for (size_t j = 0; j < t->count; j++) {
        write(out, &t->columns[j], row);
        buffer_char(out, j + 1 < t->count ? ',' : '\n');
    }
    if (out->size - start == t->count) {
        out->size = start;
        write_empty_row(out, t);
    }
}

void csv_write_row(buffer *out, const table *t, size_t row) {
    write_row(out, t, row, write_cell);
}

static void write_quoted_cell(buffer *out, const column *c, size_t row) {
    size_t start = out->size;
    write_cell(out, c, row);
    if (out->size == start || out->data[start] == '"')
        return;
    out->size = start;
    buffer_char(out, '"');
    write_cell(out, c, row);
    buffer_char(out, '"');
}

void csv_write_last_row(buffer *out, const table *t, row_set rows) {
    write_row(out, t, row_at(rows, rows.count - 1),
              may_end_in_totals(t, rows) ? write_quoted_cell : write_cell);
}
