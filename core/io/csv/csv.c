/* Parts are cut at line ends and counted in parallel, on the guess that no cut falls inside quotes.
 * Where one does, the part before it is counted again, past the cut, and the next again from there. */
#include "core/io/csv/csv.h"

#include "core/base/pool.h"
#include "core/io/csv/csv_layout.h"
#include "core/io/csv/plain_rows.h"

enum { PART_BYTES = 1 << 17, LARGEST_PART = 1 << 22, FEWEST_ROWS = 32 };

typedef struct {
    const char *from, *to;
    size_t rows, filler;
    plain_count plain; /* zeroed unless the rows are plain */
    csv_fault fault;
    csv_row at_fault;
} csv_part;

typedef struct {
    csv_layout layout;
    char delimiter;
    row_content least_kept; /* rows with less in them are passed over */
    csv_part *parts;
    const spool *body;
} csv_file;

static const char *end_of(const csv_file *file) {
    return file->layout.data.data + file->layout.data.size;
}

static span text_of(const csv_part *p) {
    return (span){p->from, (size_t)(p->to - p->from)};
}

static void release_text(const csv_file *file, const csv_part *p) {
    spool_release(file->body, text_of(p));
}

/* Counts the rows that start before `to`, and moves `to` to where the last one ends. */
static void count_row_by_row(ctx *cx, const csv_file *file, const char *limit, csv_part *p) {
    csv_cursor c = csv_cursor_at(p->from, limit, file->delimiter);
    for (p->rows = 0; c.at < p->to && !(p->fault = csv_read_row(cx, &c, NULL, NULL, 0, &p->at_fault));) {
        row_content content = csv_row_content(p->at_fault.text, file->delimiter);
        p->rows += content >= file->least_kept;
        p->filler += content == ROW_FILLER;
    }
    p->to = p->fault ? p->to : c.at;
}

static void count_part(ctx *cx, const csv_file *file, size_t index, const char *limit) {
    csv_part p = {.from = file->parts[index].from, .to = file->parts[index].to};
    if (p.from < p.to && plain_rows()->count(text_of(&p), file->delimiter, &p.plain))
        p.rows = p.plain.rows;
    else
        count_row_by_row(cx, file, limit, &p);
    file->parts[index] = p;
    release_text(file, &p);
}

/* The first count stops at the part's end. Otherwise each part inside one huge row would read all the rest of
 * it. */
static status guess_part(ctx *cx, void *argument, size_t index) {
    const csv_file *file = argument;
    count_part(cx, file, index, file->parts[index].to);
    return OK;
}

static status find_parts(ctx *cx, csv_file *file, arena *keep, row_source *out) {
    size_t step = clamp_size(FEWEST_ROWS * file->layout.row_bytes, PART_BYTES, LARGEST_PART);
    csv_part *parts = file->parts = TRY_NEW(cx, keep, csv_part, file->layout.data.size / step + 1);
    for (const char *at = file->layout.data.data, *end = end_of(file); at < end;
         at = parts[out->parts++].to) {
        parts[out->parts] = (csv_part){at, line_after(at + MIN(step, (size_t)(end - at)), end)};
        release_text(file, &parts[out->parts]);
    }
    TRY(parallel_for(cx, out->parts, guess_part, file));
    size_t *starts = TRY_NEW(cx, keep, size_t, out->parts + 1);
    for (size_t i = 0; i < out->parts; i++) {
        const char *from = i ? parts[i - 1].to : parts[i].from;
        if (parts[i].fault || parts[i].from != from) {
            parts[i].from = from;
            count_part(cx, file, i, end_of(file));
            TRY(ctx_poll(cx));
        }
        TRY(csv_refuse(cx, file->layout.start, parts[i].fault, &parts[i].at_fault));
        starts[i + 1] = out->rows += parts[i].rows;
        out->form.shape.filler_rows += parts[i].filler;
    }
    out->part_starts = starts;
    return OK;
}

static status refuse_width(ctx *cx, const row_source *source, const csv_row *row) {
    const csv_file *file = source->state;
    return fail(cx, E_INVALID, "Line %zu has %zu cell%s, but the %s has %zu. %s",
                line_number(file->layout.start, row->text.data), row->count, row->count == 1 ? "" : "s",
                source->form.shape.has_header ? "header" : "first row", source->width,
                row->count > source->width
                    ? "Quote any cell that holds the delimiter, or pass delimiter= or skip=."
                    : "Complete or remove the line; skip= and footer= leave out notes.");
}

/* `cells` has room for the layout's most. `index` is the row's. */
static status fit_width(ctx *cx, const row_source *source, const csv_row *row, row_content content,
                        size_t index, cell *cells) {
    const csv_layout *layout = &((const csv_file *)source->state)->layout;
    bool fits = row->count >= layout->fewest && row->count <= layout->most;
    for (size_t j = source->width; fits && j < row->count; j++)
        fits = cells[j].size == 0;
    if (!fits && content == ROW_DATA) {
        if (!source->faults)
            return refuse_width(cx, source, row);
        source->faults[index] = FAULT_RAGGED;
    }
    for (size_t j = row->count; j < source->width; j++)
        cells[j] = (cell){"", 0, CELL_TEXT};
    return OK;
}

static status scan_row_by_row(ctx *cx, const row_source *source, size_t part, arena *keep, cell *cells) {
    const csv_file *file = source->state;
    const csv_part *p = &file->parts[part];
    csv_cursor c = csv_cursor_at(p->from, p->to, file->delimiter);
    for (size_t i = 0; i < p->rows;) {
        csv_row row;
        csv_fault fault = csv_read_row(cx, &c, keep, cells, file->layout.most, &row);
        if (fault)
            return csv_refuse(cx, file->layout.start, fault, &row);
        row_content content = csv_row_content(row.text, file->delimiter);
        if (content < file->least_kept)
            continue;
        if (row.count != source->width)
            TRY(fit_width(cx, source, &row, content, source->part_starts[part] + i, cells));
        cells += source->width;
        i++;
    }
    return OK;
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    csv_file *file = (csv_file *)source->state; /* only what is atomic in it changes */
    const csv_part *p = &file->parts[part];
    size_t count = p->rows * source->width;
    cell *cells = TRY_RAW(cx, keep, cell, count + MAX(file->layout.most, PLAIN_SPARE_CELLS));
    *out = cells;
    if (!plain_rows()->cut(text_of(p), file->delimiter, p->plain, source->width, cells))
        TRY(scan_row_by_row(cx, source, part, keep, cells));
    /* A workbook's numbers are bare, and always have a decimal point. */
    for (cell *c = cells; source->options->format == FORMAT_XLSX && c < cells + count; c++)
        c->kind = c->quoted || !c->size ? CELL_TEXT : CELL_LITERAL;
    for (size_t at = 0; file->layout.quoted.count && at < count; at += source->width)
        quoted_columns_blank_gaps(&file->layout.quoted, cells + at);
    return OK;
}

static void release(const row_source *source, size_t part) {
    const csv_file *file = source->state;
    release_text(file, &file->parts[part]);
}

static size_t line_of(const row_source *source, size_t row) {
    const csv_file *file = source->state;
    size_t part = 0;
    while (source->part_starts[part + 1] <= row)
        part++;
    csv_cursor c = csv_cursor_at(file->parts[part].from, end_of(file), file->delimiter);
    csv_row found = {{c.at}};
    for (size_t i = source->part_starts[part]; i <= row && !csv_read_row(NULL, &c, NULL, NULL, 0, &found);)
        i += csv_row_content(found.text, file->delimiter) >= file->least_kept;
    return line_number(file->layout.start, found.text.data);
}

/* In a file of one column, a blank line is a missing value. A request's row of bare separators is one
 * whose values are all missing, unless the training file was padded with such rows. */
static row_content least_kept(const row_source *source) {
    if (source->width == 1)
        return ROW_EMPTY;
    return source->options->predicting && !remembered_form(source->options)->shape.filler_rows ? ROW_FILLER
                                                                                               : ROW_DATA;
}

status csv_remember_gaps(ctx *cx, const row_source *source, arena *keep, table *t) {
    return quoted_columns_remember(cx, &((const csv_file *)source->state)->layout.quoted, keep, t);
}

bool csv_last_row_is_data(const row_source *source) {
    return ((const csv_file *)source->state)->layout.last_row_is_data;
}

status csv_open(ctx *cx, span text, arena *keep, row_source *out) {
    csv_file *file = TRY_NEW(cx, keep, csv_file, 1);
    TRY(csv_find_layout(cx, text, keep, out, &file->layout));
    file->delimiter = (char)out->form.shape.delimiter;
    file->least_kept = least_kept(out);
    file->body = out->options->body;
    out->scan = scan;
    out->release = release;
    out->unit = "line";
    out->position_of = line_of;
    out->state = file;
    out->form.names = out->names;
    TRY(find_parts(cx, file, keep, out));
    bool passed_over =
        file->layout.trailing_filler || (out->form.shape.filler_rows && file->least_kept == ROW_DATA);
    if (out->options->predicting && passed_over)
        ctx_warn(cx, "blank_rows",
                 "Rows that hold only separators were passed over, and have no prediction.");
    return OK;
}
