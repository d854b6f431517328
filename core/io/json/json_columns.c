#include "core/io/json/json_columns.h"

#include "core/io/cells/values.h"

typedef struct {
    json_cursor *c;
    buffer *cells; /* column after column */
    buffer *index; /* the first column's keys */
    size_t rows, count;
} column_parser;

static status refuse_column(const column_parser *p, span name) {
    return fail_at(
        p->c->cx, "rows",
        "\"%.*s\" does not have the same rows as the first column. Give each column the same index, "
        "or send a list of records.",
        SPAN_EXCERPT(name));
}

static status read_index_key(const column_parser *p, span name, size_t row) {
    span key;
    TRY(json_read_key(p->c, &key));
    if (p->count == 0) {
        buffer_add(p->index, &key, sizeof key);
        return buffer_status(p->c->cx, p->index);
    }
    bool same = row < p->index->size / sizeof key && span_equal(key, ((const span *)p->index->data)[row]);
    return same ? OK : refuse_column(p, name);
}

static status read_column(column_parser *p, span name) {
    bool keyed = json_accept(p->c, '{');
    char close = keyed ? '}' : ']';
    if (!keyed && !json_accept(p->c, '['))
        return refuse_column(p, name);
    size_t row = 0;
    for (bool more = !json_accept(p->c, close); more; row++) {
        cell value;
        if (keyed)
            TRY(read_index_key(p, name, row));
        TRY(json_read_cell(p->c, &value));
        buffer_add(p->cells, &value, sizeof value);
        TRY(json_end_item(p->c, close, &more));
    }
    if (p->count++ && row != p->rows)
        return refuse_column(p, name);
    p->rows = row;
    TRY(ctx_poll(p->c->cx));
    return buffer_status(p->c->cx, p->cells);
}

static bool are_all_numbers(const buffer *keys) {
    for (size_t i = 0; i < keys->size / sizeof(span); i++)
        if (!number_read(((const span *)keys->data)[i], &(double){0}))
            return false;
    return true;
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    const cell *columns = source->state;
    size_t first = source->part_starts[part], rows = source->part_starts[part + 1] - first;
    cell *cells = TRY_RAW(cx, keep, cell, rows * source->width);
    for (size_t j = 0; j < source->width; j++)
        for (size_t i = 0; i < rows; i++)
            cells[i * source->width + j] = columns[j * source->rows + first + i];
    *out = cells;
    return OK;
}

status json_columns_open(json_cursor *c, row_source *out) {
    BUFFER(cells, c->cx);
    BUFFER(index, c->cx);
    BUFFER(names, c->cx);
    column_parser p = {c, &cells, &index};
    json_accept(c, '{');
    for (bool more = true; more && p.count <= MAX_COLUMNS;) {
        span name;
        TRY(json_read_key(c, &name));
        buffer_add(&names, &name, sizeof name);
        TRY(read_column(&p, name));
        TRY(json_end_item(c, '}', &more));
    }
    TRY(buffer_status(c->cx, &names));
    if (!out->options->like && are_all_numbers(&names) && !are_all_numbers(&index))
        return fail_at(
            c->cx, "rows",
            "The outer keys are numbers and the inner ones are names, so these may be rows, as with "
            "pandas' orient=\"index\", or columns. Send orient=\"split\" or \"records\".");
    TRY(source_name_columns(c->cx, out, (const span *)names.data, p.count, c->keep));
    TRY(buffer_keep(c->cx, &cells, c->keep, (void **)&out->state));
    out->scan = scan;
    return source_cut_rows(c->cx, out, p.rows, c->keep);
}
