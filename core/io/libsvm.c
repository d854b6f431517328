#include "core/io/libsvm.h"

enum { PART_BYTES = 1 << 18 };

typedef struct {
    size_t offset, line;
} place;

typedef struct {
    span text;
    char line_end;
    const place *parts;
} libsvm_file;

/* The next line that holds more than a comment. `at->line` becomes its number. */
static bool next_row(const libsvm_file *file, place *at, span *row) {
    span text = file->text;
    while (at->offset < text.size) {
        span rest = span_from(text, at->offset);
        const char *end = memchr(rest.data, file->line_end, rest.size);
        *row = (span){rest.data, end ? (size_t)(end - rest.data) : rest.size};
        at->offset += row->size + 1;
        at->line++;
        const char *comment = memchr(row->data, '#', row->size);
        row->size = comment ? (size_t)(comment - row->data) : row->size;
        row->size -= row->size && row->data[row->size - 1] == '\r';
        if ((*row = span_trim(*row)).size)
            return true;
    }
    return false;
}

static span take_word(span *rest) {
    span word = {rest->data};
    while (word.size < rest->size && word.data[word.size] != ' ' && word.data[word.size] != '\t')
        word.size++;
    *rest = span_trim(span_from(*rest, word.size));
    return word;
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    const libsvm_file *file = source->state;
    size_t rows = source->part_starts[part + 1] - source->part_starts[part];
    cell *cells = TRY_RAW(cx, keep, cell, 2 * rows);
    place at = file->parts[part];
    span row;
    for (size_t i = 0; i < rows && next_row(file, &at, &row); i++) {
        span pairs = row, label = take_word(&pairs);
        if (memchr(label.data, ':', label.size)) {
            label.size = 0;
            pairs = row;
        }
        if (memchr(label.data, ',', label.size))
            return fail(
                cx, E_INVALID,
                "Line %zu starts with \"%.*s\", but a libsvm line is one label, then INDEX:VALUE pairs.",
                at.line, SPAN_EXCERPT(label));
        if (span_starts(pairs, "qid:"))
            take_word(&pairs);
        if (row.size > UINT32_MAX)
            return fail(cx, E_TOO_LARGE, "Line %zu is longer than 4 GiB.", at.line);
        cells[2 * i] = (cell){label.data, (uint32_t)label.size, CELL_TEXT};
        cells[2 * i + 1] = (cell){pairs.data, (uint32_t)pairs.size, CELL_TEXT};
    }
    *out = cells;
    return OK;
}

static size_t line_of(const row_source *source, size_t row) {
    const libsvm_file *file = source->state;
    place at = {0};
    span unused;
    for (size_t i = 0; i <= row; i++)
        next_row(file, &at, &unused);
    return at.line;
}

status libsvm_open(ctx *cx, span text, arena *keep, row_source *out) {
    size_t most = text.size / PART_BYTES + 2, *starts = TRY_NEW(cx, keep, size_t, most);
    place *parts = TRY_NEW(cx, keep, place, most), at = {0};
    libsvm_file *file = TRY_NEW(cx, keep, libsvm_file, 1);
    *file = (libsvm_file){text, memchr(text.data, '\n', text.size) ? '\n' : '\r', parts};
    *out = (row_source){.width = 2,
                        .sparse = true,
                        .options = out->options,
                        .form = out->form,
                        .text = text,
                        .part_starts = starts,
                        .scan = scan,
                        .unit = "line",
                        .position_of = line_of,
                        .state = file};
    for (span row; next_row(file, &at, &row);) {
        starts[out->parts + 1] = ++out->rows;
        if (at.offset - parts[out->parts].offset > PART_BYTES && at.offset < text.size)
            parts[++out->parts] = at;
    }
    out->parts += out->rows > starts[out->parts];
    if (out->rows == 0)
        return fail(cx, E_INVALID, "There are no rows. Send lines such as \"1 3:0.5 7:2\".");
    uint32_t id;
    TRY(dictionary_add(cx, &out->names, keep, span_of("label"), &id));
    return dictionary_add(cx, &out->names, keep, span_of("features"), &id);
}
