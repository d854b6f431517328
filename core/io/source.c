#include "core/io/source.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "core/base/pool.h"
#include "core/io/cells/bytes.h"
#include "core/io/cells/values.h"

/* Composition only changes characters from U+0300 up, whose first byte is 0xCC or more. */
static bool may_compose(span text) {
    size_t at = 0;
    while (at + 16 <= text.size && !bytes_mask(bytes_load(text.data + at) < 0))
        at += 16;
    if (at && at + 16 > text.size && !bytes_mask(bytes_load(text.data + text.size - 16) < 0))
        return false;
    while (at < text.size && (uint8_t)text.data[at] < 0xcc)
        at++;
    return at < text.size;
}

status tidy_text(ctx *cx, span text, arena *keep, span *out) {
    *out = text = trim_blanks(text);
    if (!may_compose(text) || !text_is_composable(text))
        return OK;
    utf8proc_uint8_t *composed = NULL;
    utf8proc_ssize_t size = utf8proc_map((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.size,
                                         &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    status result = size < 0 ? fail_out_of_memory(cx, text.size) : OK;
    if (size >= 0 && !span_is(text, (const char *)composed)) {
        out->size = (size_t)size;
        result = arena_text(cx, keep, (const char *)composed, out->size, &out->data);
    }
    free(composed);
    return result;
}

const char *row_place(const row_source *source, size_t row, char out[static ROW_PLACE_SIZE]) {
    text_format(out, ROW_PLACE_SIZE, "%s %zu", source->unit, source->position_of(source, row));
    return out;
}

size_t source_row_number(const row_source *source, size_t row) {
    return row + 1;
}

/* Adds `base` with the first suffix that makes a name which the file does not use. */
static status add_made_up(ctx *cx, row_source *out, const dictionary *given, span base, size_t *suffix,
                          arena *keep) {
    char name[MAX_NAME_BYTES + 32];
    do {
        text_format(name, sizeof name, *suffix ? "%.*s.%zu" : "%.*s", (int)base.size, base.data, *suffix);
        ++*suffix;
    } while (dictionary_find(given, span_of(name)) != NOT_FOUND ||
             dictionary_find(&out->names, span_of(name)) != NOT_FOUND);
    return dictionary_add(cx, &out->names, keep, span_of(name), &(uint32_t){0});
}

static status rename_gaps_and_repeats(ctx *cx, row_source *out, const span *names, const uint32_t *ids,
                                      arena *keep) {
    const dictionary given = out->names;
    size_t *suffixes = TRY_NEW(cx, keep, size_t, given.count);
    bool *unnamed = TRY_NEW(cx, keep, bool, out->width);
    out->unnamed = unnamed;
    out->names = (dictionary){0};
    for (size_t j = 0; j < out->width; j++) {
        char numbered[32];
        if ((unnamed[j] = names[j].size == 0)) {
            text_format(numbered, sizeof numbered, "column_%zu", j + 1);
            TRY(add_made_up(cx, out, &given, span_of(numbered), &(size_t){0}, keep));
        } else if (suffixes[ids[j]] == 0) {
            suffixes[ids[j]] = 1;
            TRY(dictionary_add(cx, &out->names, keep, names[j], &(uint32_t){0}));
        } else {
            TRY(add_made_up(cx, out, &given, names[j], &suffixes[ids[j]], keep));
            ctx_warn(cx, "repeated_name", "Column %zu repeats the name \"%.*s\", so it is called \"%.100s\".",
                     j + 1, SPAN_EXCERPT(names[j]), dictionary_text(&out->names, j));
        }
    }
    return OK;
}

status source_name_columns(ctx *cx, row_source *out, const span *names, size_t count, arena *keep) {
    if (count > MAX_COLUMNS)
        return fail(cx, E_TOO_LARGE,
                    "The table has %zu columns; the limit is %d. Send wide, sparse data as "
                    "format=libsvm.",
                    count, MAX_COLUMNS);
    span *tidy = TRY_RAW(cx, keep, span, count);
    uint32_t *ids = TRY_RAW(cx, keep, uint32_t, count);
    for (size_t j = 0; j < count; j++) {
        TRY(tidy_text(cx, names ? names[j] : span_of(""), keep, &tidy[j]));
        if (tidy[j].size > MAX_NAME_BYTES)
            return fail(cx, E_TOO_LARGE,
                        "The name of column %zu is longer than %d bytes. If the file has no "
                        "header, pass header=false.",
                        j + 1, MAX_NAME_BYTES);
    }
    out->width = count;
    out->names = (dictionary){0};
    TRY(dictionary_add_all(cx, &out->names, keep, tidy, count, ids));
    bool sound = out->names.count == count && dictionary_find(&out->names, span_of("")) == NOT_FOUND;
    return sound ? OK : rename_gaps_and_repeats(cx, out, tidy, ids, keep);
}

status source_name_from_option(ctx *cx, row_source *out, size_t count, arena *keep) {
    span rest = span_of(out->options->columns), *names = TRY_RAW(cx, keep, span, rest.size + 1);
    size_t given = 0;
    while (span_split(&rest, ',', &names[given]))
        given++;
    if (given != count)
        return fail_at(cx, "columns",
                       "columns= has %zu names, but the rows have %zu cells. Name every column, in order.",
                       given, count);
    return source_name_columns(cx, out, names, count, keep);
}

status source_find_column(ctx *cx, column_finder *f, span name, size_t *position) {
    const row_source *source = f->source;
    if ((*position = dictionary_find(&source->names, name)) < source->width)
        return OK;
    if (!f->indexed.folded)
        f->indexed = source->names;
    if (!f->indexed.folded)
        TRY(dictionary_index_case(cx, &f->indexed, f->memory));
    if ((*position = dictionary_match(&f->indexed, name)) < source->width)
        return OK;
    suggestion nearest = {.typed = name.data};
    return fail_at(cx, f->field, "The rows have no column \"%.*s\".%s", SPAN_EXCERPT(name),
                   *position == NOT_FOUND ? dictionary_hint(&source->names, &nearest) : "");
}

typedef struct {
    const row_source *source;
    const dictionary *names;
    const char *field;
    arena *keep;
    size_t *positions;
    cell *picked;
} picking;

static status pick_part(ctx *cx, void *argument, size_t part) {
    const picking *p = argument;
    const row_source *source = p->source;
    SCRATCH(tmp, cx);
    const cell *cells = NULL;
    for (size_t k = 0; k < p->names->count; k++)
        TRY(source_scan_column(cx, source, part, p->positions[k], tmp, &cells));
    for (size_t row = source->part_starts[part]; cells && row < source->part_starts[part + 1];
         row++, cells += source->width) {
        for (size_t k = 0; k < p->names->count; k++) {
            cell *c = &p->picked[k * source->rows + row];
            *c = cells[p->positions[k]];
            if (c->kind == CELL_ABSENT && !(source->faults && source->faults[row]))
                return fail_at(cx, p->field, "Row %zu has no \"%.*s\".", row + 1,
                               SPAN_EXCERPT(p->names->texts[k]));
            if ((uintptr_t)c->data - (uintptr_t)source->text.data >= source->text.size)
                TRY(arena_text(cx, p->keep, c->data, c->size, &c->data));
        }
    }
    return OK;
}

status source_pick(ctx *cx, const row_source *source, const dictionary *names, const char *field, arena *keep,
                   const cell **out) {
    picking p = {source, names, field, keep, TRY_RAW(cx, keep, size_t, names->count)};
    column_finder finder = {source, field, keep};
    for (size_t k = 0; k < names->count; k++)
        TRY(source_find_column(cx, &finder, names->texts[k], &p.positions[k]));
    *out = p.picked = TRY_RAW(cx, keep, cell, size_product(source->rows, names->count));
    return parallel_for(cx, source->parts, pick_part, &p);
}

status source_cut_rows(ctx *cx, row_source *out, size_t rows, arena *keep) {
    enum { PART_CELLS = 1 << 16, FEWEST_ROWS = 32 };
    size_t step = MAX(PART_CELLS / MAX(out->width, 1), FEWEST_ROWS);
    out->rows = rows;
    out->parts = divide_up(rows, step);
    size_t *starts = TRY_RAW(cx, keep, size_t, out->parts + 1);
    for (size_t part = 0; part <= out->parts; part++)
        starts[part] = MIN(part * step, rows);
    out->part_starts = starts;
    out->unit = "row";
    out->position_of = source_row_number;
    return OK;
}

status source_scan_column(ctx *cx, const row_source *source, size_t part, size_t position, arena *keep,
                          const cell **cells) {
    const column *c = source->typed ? &source->typed[position] : NULL;
    if (!c || !c->values)
        return *cells ? OK : source->scan(cx, source, part, keep, cells);
    size_t first = source->part_starts[part], rows = source->part_starts[part + 1] - first;
    cell *all = *cells ? (cell *)*cells : TRY_RAW(cx, keep, cell, rows * source->width);
    char *scratch = TRY_RAW(cx, keep, char, rows * CELL_TEXT_SIZE);
    for (size_t i = 0; i < rows; i++) {
        span text = column_text(c, c->values[first + i], scratch + i * CELL_TEXT_SIZE);
        all[i * source->width + position] = (cell){text.data, (uint32_t)text.size,
                                                   !text.size                 ? CELL_NULL
                                                   : c->type == COLUMN_NUMBER ? CELL_LITERAL
                                                                              : CELL_STRING};
    }
    *cells = all;
    return OK;
}

static status scan_all_columns(ctx *cx, const row_source *source, size_t part, arena *keep,
                               const cell **cells) {
    *cells = NULL;
    for (size_t j = 0; j < source->width; j++)
        TRY(source_scan_column(cx, source, part, j, keep, cells));
    return OK;
}

status source_of_columns(ctx *cx, row_source *out, const column *columns, size_t rows, arena *keep) {
    out->typed = columns;
    out->scan = scan_all_columns;
    return source_cut_rows(cx, out, rows, keep);
}

/* What any file may unpack to, however small it is. */
static const size_t UNPACKED_ALLOWANCE = 128 * MIB;

size_t unpacked_limit(const read_options *options, size_t file_size, size_t expansion) {
    return MIN(UNPACKED_ALLOWANCE + file_size * expansion,
               options->most_unpacked ? options->most_unpacked : SIZE_MAX);
}

status refuse_unpacked_size(ctx *cx, const char *file, size_t limit) {
    return fail(
        cx, E_TOO_LARGE,
        "The %s unpacks to more than %zu bytes, which is the limit for its size or --max-upload. Send less, "
        "or send the table as CSV.",
        file, limit);
}

status check_cell_count(ctx *cx, const char *file, size_t rows, size_t columns, size_t file_size) {
    enum { CELLS_PER_BYTE = 200 };
    size_t limit = UNPACKED_ALLOWANCE / sizeof(double) + file_size * CELLS_PER_BYTE;
    if (size_product(rows, MAX(columns, 1)) <= limit)
        return OK;
    return fail(cx, E_TOO_LARGE,
                "The %s spans at least %zu rows of %zu columns, and the limit for a file of its size is %zu "
                "cells. Remove "
                "stray cells, or send the table as CSV or, if it is sparse, as libsvm.",
                file, rows, columns, limit);
}
