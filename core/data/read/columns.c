/* Every column is first read as numbers. One that turns out to be text switches to levels from that
 * part on, and the parts that were already read as numbers are read again, so no spelling is lost. */
#include "core/data/read/columns.h"

#include <ctype.h>

#include "core/base/pool.h"

typedef struct {
    size_t position; /* in the source */
    double *values;
    atomic_bool is_text;
    atomic_size_t missing;
    pthread_mutex_t levels_lock;
} column_builder;

typedef struct {
    const row_source *source;
    bool inferring;
    table *out;
    column_builder *builders;
    bool *read_as_text; /* parts x columns */
    arena *keep;
} reading;

static bool is_missing_marker(span text) {
    static const char *const markers[] = {"", "NA", "N/A", "NaN", "null", "None", "?", "#N/A"};
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        if (text.size == strlen(markers[i]) &&
            (text.size == 0 || strncasecmp(text.data, markers[i], text.size) == 0))
            return true;
    return false;
}

bool cell_to_number(span text, double *value) {
    if (number_read(text, value))
        return true;
    text = span_trim(text);
    if (number_read(span_starts(text, "+") && !span_starts(text, "+-") ? span_from(text, 1) : text, value))
        return true;
    *value = NAN;
    return is_missing_marker(text);
}

bool cell_is_code(span text, double value) {
    if (text.size > 1 && text.data[0] == '0' && isdigit((unsigned char)text.data[1]))
        return true;
    if (!(fabs(value) >= LARGEST_EXACT_WHOLE))
        return false;
    for (size_t i = 1; i < text.size; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    return true;
}

/* Returns how many cells were read before one that is not a number. */
static size_t read_numbers(const reading *r, const cell *cells, size_t rows, double *values) {
    size_t width = r->source->width;
    for (size_t i = 0; i < rows; i++) {
        cell c = cells[i * width];
        if (!cell_to_number(cell_text(c), &values[i]) ||
            (r->inferring && cell_is_code(cell_text(c), values[i])))
            return i;
    }
    return rows;
}

static status read_levels(ctx *cx, const reading *r, size_t j, const cell *cells, size_t rows,
                          double *values) {
    LOCK(&r->builders[j].levels_lock);
    for (size_t i = 0; i < rows; i++) {
        span text = span_trim(cell_text(cells[i * r->source->width]));
        uint32_t level = 0;
        if (text.size)
            TRY(dictionary_add(cx, &r->out->columns[j].levels, r->keep, text, &level));
        values[i] = text.size ? (double)level : NAN;
    }
    return OK;
}

static status check_present(ctx *cx, const reading *r, size_t j, const cell *cells, size_t first,
                            size_t rows) {
    for (size_t i = 0; i < rows; i++)
        if (cells[i * r->source->width].kind == CELL_ABSENT)
            return fail_at(cx, "rows", "Row %zu has no \"%.80s\". Send it, as null if it is unknown.",
                           first + i + 1, r->out->columns[j].name);
    return OK;
}

static status read_column_part(ctx *cx, const reading *r, size_t part, size_t j, const cell *cells) {
    const row_source *source = r->source;
    column_builder *b = &r->builders[j];
    size_t first = source->part_starts[part], rows = source->part_starts[part + 1] - first;
    cells += b->position;
    if (!r->inferring)
        TRY(check_present(cx, r, j, cells, first, rows));
    if (!atomic_load(&b->is_text)) {
        size_t read = read_numbers(r, cells, rows, b->values + first);
        if (read == rows)
            return OK;
        if (!r->inferring)
            return fail_at(
                cx, "rows",
                "Column \"%.80s\" takes numbers, but %s %zu has \"%.*s\". Send a number, or leave it empty.",
                r->out->columns[j].name, source->unit, source->position_of(source, first + read),
                SPAN_EXCERPT(cell_text(cells[read * source->width])));
        atomic_store(&b->is_text, true);
    }
    r->read_as_text[part * r->out->count + j] = true;
    return read_levels(cx, r, j, cells, rows, b->values + first);
}

static status read_part(ctx *cx, void *argument, size_t part) {
    const reading *r = argument;
    SCRATCH(tmp, cx);
    const cell *cells;
    TRY(r->source->scan(cx, r->source, part, tmp, &cells));
    for (size_t j = 0; j < r->out->count; j++)
        TRY(read_column_part(cx, r, part, j, cells));
    return OK;
}

static status reread_part(ctx *cx, void *argument, size_t part) {
    const reading *r = argument;
    SCRATCH(tmp, cx);
    const cell *cells = NULL;
    for (size_t j = 0; j < r->out->count; j++) {
        if (!atomic_load(&r->builders[j].is_text) || r->read_as_text[part * r->out->count + j])
            continue;
        if (!cells)
            TRY(r->source->scan(cx, r->source, part, tmp, &cells));
        TRY(read_column_part(cx, r, part, j, cells));
    }
    return OK;
}

static status finish_column(ctx *cx, void *argument, size_t j) {
    const reading *r = argument;
    column *c = &r->out->columns[j];
    double *values = r->builders[j].values;
    for (size_t i = 0; i < r->out->rows; i++)
        c->missing += isnan(values[i]) != 0;
    if (!atomic_load(&r->builders[j].is_text))
        return OK;
    c->type = COLUMN_CATEGORY;
    SCRATCH(tmp, cx);
    uint32_t *sorted = TRY_RAW(cx, tmp, uint32_t, c->levels.count);
    TRY(dictionary_sort(cx, &c->levels, sorted));
    for (size_t i = 0; i < r->out->rows; i++)
        values[i] = isnan(values[i]) ? NAN : (double)sorted[(size_t)values[i]];
    return OK;
}

static status start_reading(ctx *cx, const row_source *source, size_t count, arena *keep, table *out,
                            reading *r) {
    if (source->rows > MAX_ROWS)
        return fail(cx, E_TOO_LARGE, "The table has %zu rows; the limit is %zu.", source->rows, MAX_ROWS);
    *out = (table){.rows = source->rows, .count = count, .columns = TRY_NEW(cx, keep, column, count)};
    *r = (reading){
        .source = source, .out = out, .keep = keep, .builders = TRY_NEW(cx, keep, column_builder, count)};
    r->read_as_text = TRY_NEW(cx, keep, bool, source->parts *count);
    double *values;
    size_t stride;
    TRY(table_allocate_values(cx, source->rows, count, keep, &values, &stride));
    for (size_t j = 0; j < count; j++)
        out->columns[j].values = r->builders[j].values = values + j * stride;
    return OK;
}

status columns_infer(ctx *cx, const row_source *source, arena *keep, table *out) {
    reading r;
    TRY(start_reading(cx, source, source->width, keep, out, &r));
    r.inferring = true;
    for (size_t j = 0; j < out->count; j++) {
        r.builders[j].position = j;
        TRY(arena_text(cx, keep, source->names.texts[j].data, source->names.texts[j].size,
                       &out->columns[j].name));
    }
    TRY(parallel_for(cx, source->parts, read_part, &r));
    TRY(parallel_for(cx, source->parts, reread_part, &r));
    TRY(parallel_for(cx, out->count, finish_column, &r));
    return table_index(cx, out, keep);
}

static status find_position(ctx *cx, const row_source *source, span name, const char *field,
                            size_t *position) {
    *position = dictionary_match(&source->names, name);
    suggestion nearest = {.typed = name.data};
    if (*position >= source->width)
        return fail_at(cx, field, "The rows have no column \"%.*s\".%s", SPAN_EXCERPT(name),
                       *position == NOT_FOUND ? dictionary_hint(&source->names, &nearest) : "");
    return OK;
}

status columns_read(ctx *cx, const row_source *source, const table *schema, arena *keep, table *out) {
    reading r;
    TRY(start_reading(cx, source, schema->count, keep, out, &r));
    out->names = schema->names;
    bool in_order = source->names.texts == schema->names.texts;
    for (size_t j = 0; j < out->count; j++) {
        out->columns[j].name = schema->columns[j].name;
        out->columns[j].type = schema->columns[j].type;
        atomic_init(&r.builders[j].is_text, schema->columns[j].type == COLUMN_CATEGORY);
        r.builders[j].position = j;
        if (!in_order)
            TRY(find_position(cx, source, schema->names.texts[j], "rows", &r.builders[j].position));
    }
    TRY(parallel_for(cx, source->parts, read_part, &r));
    for (size_t j = 0; j < out->count; j++)
        TRY(finish_column(cx, &r, j));
    return OK;
}

status columns_pick(ctx *cx, const row_source *source, span name, const char *field, arena *keep,
                    const cell **out) {
    size_t position;
    TRY(find_position(cx, source, name, field, &position));
    cell *picked = TRY_RAW(cx, keep, cell, source->rows);
    for (size_t part = 0; part < source->parts; part++) {
        SCRATCH(tmp, cx);
        const cell *cells;
        TRY(source->scan(cx, source, part, tmp, &cells));
        for (size_t row = source->part_starts[part]; row < source->part_starts[part + 1];
             row++, cells += source->width) {
            if (cells[position].kind == CELL_ABSENT)
                return fail_at(cx, field, "Row %zu has no \"%.*s\".", row + 1, SPAN_EXCERPT(name));
            picked[row] = cells[position];
            TRY(arena_text(cx, keep, cells[position].data, cells[position].size, &picked[row].data));
        }
    }
    *out = picked;
    return OK;
}
