/* A first pass checks the text, collects the keys and cuts the rows into parts. A small request's cells
 * are kept from that pass; otherwise each part is parsed again when it is scanned. */
#include "core/io/json/json_rows.h"

#include "core/base/json/json.h"
#include "core/io/cells/values.h"
#include "core/io/json/json_columns.h"
#include "core/io/json/json_pattern.h"

enum { PART_BYTES = 1 << 17, PART_CELLS = 1 << 16, FEWEST_ROWS = 32, MOST_KEPT_BYTES = 1 << 22 };

typedef enum {
    ROWS_KEYED,
    ROWS_LISTED,
    ROWS_WHOLE, /* each row is all one sparse column */
} row_shape;

typedef struct {
    span text;
    row_shape shape;
    dictionary keys;
    bool open_keys; /* a key that is not among them is added, rather than ignored */
    const table *like;
    size_t width;
    const size_t *offsets; /* of each part's first row */
    const cell *cells;     /* of all rows, if they were kept */
    const spool *body;
    bool takes_ragged; /* a row of another shape is a fault of that row alone */
} json_file;

typedef struct {
    json_cursor c;
    json_file *file;
    size_t row;
    dictionary strangers; /* keys that matched nothing */
    size_t *exact_in;     /* for each key, the last row, from 1, that spelled it exactly */
    row_fault *faults;    /* NULL in the first pass */
    buffer *pattern;      /* the json_gaps of the last record that was read key by key */
} parser;

static status find_inexact_key(parser *p, span key, uint32_t *id) {
    json_file *file = p->file;
    if (file->open_keys && file->keys.count == MAX_COLUMNS)
        return fail(p->c.cx, E_TOO_LARGE, "The rows have more than %d different keys.", MAX_COLUMNS);
    if (file->open_keys)
        return dictionary_add(p->c.cx, &file->keys, p->c.keep, key, id);
    if (dictionary_find(&p->strangers, key) != NOT_FOUND)
        return OK;
    *id = dictionary_match(&file->keys, trim_blanks(key));
    return *id == NOT_FOUND && p->row ? dictionary_add(p->c.cx, &p->strangers, p->c.keep, key, &(uint32_t){0})
                                      : OK;
}

/* A key that is spelled exactly wins over one that is not. Sets `*id` to NOT_FOUND if this one loses. */
static status place_cell(parser *p, span key, bool exact, uint32_t *id, cell value, cell *row) {
    bool was_exact = p->exact_in[*id] == p->row + 1;
    if (row[*id].kind != CELL_ABSENT && exact == was_exact)
        return fail_at(p->c.cx, "rows", "Row %zu gives \"%.*s\" twice; keep one.", p->row + 1,
                       SPAN_EXCERPT(key));
    if (exact)
        p->exact_in[*id] = p->row + 1;
    if (was_exact)
        *id = NOT_FOUND;
    else
        row[*id] = value;
    return OK;
}

/* The first row leaves no pattern, since it is so often the only one. */
static void note_gap(parser *p, const char *from, const char *to, uint32_t column) {
    if (p->row)
        buffer_add(p->pattern, &(json_gap){{from, (size_t)(to - from)}, column}, sizeof(json_gap));
}

static status read_members(parser *p, cell *row) {
    const dictionary *keys = &p->file->keys;
    const char *gap = p->c.at;
    uint32_t likely = 0;
    for (bool more = !json_accept(&p->c, '}'); more;) {
        span key;
        cell value;
        /* Keys nearly always come in the same order, so the next one is tried before any lookup. */
        bool is_likely = likely < keys->count && json_accept_key(&p->c, key = keys->texts[likely]);
        if (!is_likely)
            TRY(json_read_key(&p->c, &key));
        json_peek(&p->c);
        const char *value_start = p->c.at;
        TRY(json_read_cell(&p->c, &value));
        uint32_t id = is_likely ? likely : dictionary_find(keys, key);
        bool exact = id != NOT_FOUND;
        if (!exact)
            TRY(find_inexact_key(p, key, &id));
        likely = id == NOT_FOUND ? likely : id + 1;
        if (id != NOT_FOUND && row)
            TRY(place_cell(p, key, exact, &id, value, row));
        note_gap(p, gap, value_start, id);
        gap = p->c.at;
        TRY(json_end_item(&p->c, '}', &more));
    }
    note_gap(p, gap, p->c.at, NOT_FOUND);
    return buffer_status(p->c.cx, p->pattern);
}

/* With a NULL `row`, only the keys are noted. */
static status read_object(parser *p, cell *row) {
    if (!p->pattern->size)
        return read_members(p, row);
    bool matched;
    TRY(json_read_by_pattern(&p->c, p->pattern, row, &matched));
    if (matched)
        return OK;
    if (row)
        memset(row, 0, p->file->width * sizeof *row);
    p->pattern->size = 0;
    return read_members(p, row);
}

static void mark_ragged(parser *p, cell *row) {
    if (!p->faults)
        return;
    p->faults[p->row] = FAULT_RAGGED;
    memset(row, 0, p->file->width * sizeof *row);
}

static status read_row(parser *p, cell *row) {
    const json_file *file = p->file;
    char first = json_peek(&p->c);
    if (row && file->shape != ROWS_LISTED)
        memset(row, 0, file->width * sizeof *row);
    if (file->shape == ROWS_WHOLE)
        return json_read_cell(&p->c, row ? row : &(cell){0});
    bool keyed = file->shape == ROWS_KEYED;
    if (!first || !strchr("{[\"-0123456789ntf", first))
        return json_unexpected(&p->c, "a row");
    if (file->takes_ragged && first != (keyed ? '{' : '[')) {
        mark_ragged(p, row);
        return json_read_cell(&p->c, &(cell){0});
    }
    if (!json_accept(&p->c, keyed ? '{' : '['))
        return fail_at(
            p->c.cx, "rows",
            "Row %zu is not an %s. Send a list in which every row is an object, or every row an array.",
            p->row + 1,
            p->row == 0 ? "object or array"
            : keyed     ? "object"
                        : "array");
    if (keyed)
        return read_object(p, row);
    size_t count;
    TRY(json_read_items(&p->c, row, row ? file->width : 0, &count));
    if (count != file->width && file->takes_ragged)
        mark_ragged(p, row);
    else if (count != file->width)
        return fail_at(p->c.cx, "rows", "Row %zu has %zu values, but the first has %zu.", p->row + 1, count,
                       file->width);
    return OK;
}

/* For a model of one sparse column: a row that is the full list, the pairs as text, or keyed by index. */
static bool is_whole_sparse_row(const table *like, json_cursor c) {
    if (!like || like->count != 1 || like->columns[0].type != COLUMN_SPARSE)
        return false;
    if (json_accept(&c, '['))
        return is_digit(json_peek(&c)) || json_peek(&c) == '-';
    if (json_accept(&c, '{'))
        return json_peek(&c) == '}' || (json_accept(&c, '"') && is_digit(json_peek(&c)));
    return json_peek(&c) == '"';
}

static status survey_first_row(parser *p) {
    json_file *file = p->file;
    json_cursor ahead = p->c;
    file->shape = !file->open_keys && is_whole_sparse_row(file->like, ahead) ? ROWS_WHOLE
                  : json_accept(&ahead, '[')                                 ? ROWS_LISTED
                                                                             : ROWS_KEYED;
    file->width = file->keys.count;
    if (file->shape == ROWS_LISTED)
        return json_read_items(&ahead, NULL, 0, &file->width);
    p->exact_in = TRY_NEW(p->c.cx, p->c.keep, size_t, file->width);
    return OK;
}

typedef struct {
    size_t row, offset;
} part_start;

/* What the first pass gathers. */
typedef struct {
    part_start latest;
    buffer earlier, cells; /* the other parts' starts; and all cells, if they are kept */
    bool keeps_cells;
} row_index;

static void row_index_free(row_index *index) {
    buffer_free(&index->earlier);
    buffer_free(&index->cells);
}

static part_start start_here(const parser *p) {
    return (part_start){p->row, (size_t)(p->c.at - p->c.start)};
}

static status start_part(parser *p, row_index *index) {
    part_start ended = index->latest;
    index->latest = start_here(p);
    spool_release(p->file->body, (span){p->c.start + ended.offset, index->latest.offset - ended.offset});
    buffer_add(&index->earlier, &ended, sizeof ended);
    TRY(buffer_status(p->c.cx, &index->earlier));
    return ctx_poll(p->c.cx);
}

static status index_row(parser *p, row_index *index) {
    size_t rows = p->row - index->latest.row, width = MAX(p->file->width, p->file->keys.count);
    bool full = start_here(p).offset - index->latest.offset > PART_BYTES || rows * width > PART_CELLS;
    if (full && rows >= FEWEST_ROWS)
        TRY(start_part(p, index));
    size_t size = p->file->width * sizeof(cell);
    /* Rows that leave most keys out would grow without bound here, evicting caches as they went. */
    if (index->keeps_cells && index->cells.size > MIB + p->file->text.size * sizeof(cell)) {
        buffer_free(&index->cells);
        index->keeps_cells = false;
    }
    cell *row = index->keeps_cells ? (cell *)buffer_room(&index->cells, size) : NULL;
    if (index->keeps_cells && !row)
        return buffer_status(p->c.cx, &index->cells);
    index->cells.size += row ? size : 0;
    return read_row(p, row);
}

static status scan(ctx *cx, const row_source *source, size_t part, arena *keep, const cell **out) {
    json_file file = *(const json_file *)source->state;
    BUFFER(pattern, cx);
    parser p = {json_cursor_over(cx, file.text, keep), &file, source->part_starts[part],
                .faults = source->faults, .pattern = &pattern};
    if (file.cells) {
        *out = file.cells + p.row * file.width;
        return OK;
    }
    cell *cells = TRY_RAW(cx, keep, cell, (source->part_starts[part + 1] - p.row) * file.width);
    p.exact_in = TRY_NEW(cx, keep, size_t, file.width);
    p.c.at += file.offsets[part];
    for (*out = cells; p.row < source->part_starts[part + 1]; p.row++, cells += file.width) {
        TRY(read_row(&p, cells));
        json_accept(&p.c, ',');
    }
    return OK;
}

static void release(const row_source *source, size_t part) {
    const json_file *file = source->state;
    spool_release(file->body, (span){file->text.data + file->offsets[part],
                                     file->offsets[part + 1] - file->offsets[part]});
}

static status finish_index(parser *p, row_index *index, row_source *out) {
    ctx *cx = p->c.cx;
    json_file *file = p->file;
    size_t earlier = index->earlier.size / sizeof(part_start);
    out->parts = earlier + (p->row > 0);
    size_t *rows = TRY_RAW(cx, p->c.keep, size_t, 2 * (out->parts + 1)), *offsets = rows + out->parts + 1;
    for (size_t part = 0; part <= out->parts; part++) {
        part_start start = part < earlier      ? ((const part_start *)index->earlier.data)[part]
                           : part < out->parts ? index->latest
                                               : start_here(p);
        rows[part] = start.row;
        offsets[part] = start.offset;
    }
    out->part_starts = rows;
    file->offsets = offsets;
    TRY(buffer_keep(cx, &index->cells, p->c.keep, (void **)&file->cells));
    file->width = file->shape == ROWS_LISTED ? file->width : file->keys.count;
    out->rows = p->row;
    out->width = file->width;
    out->names = file->keys;
    out->scan = scan;
    out->release = release;
    out->unit = "row";
    out->position_of = source_row_number;
    out->state = file;
    return OK;
}

/* Reads on from inside a list or, for JSON Lines, to the end. */
static status index_rows(parser *p, bool listed, row_source *out) {
    buffer empty = {.budget = p->c.cx->budget};
    CLEANUP(row_index_free) row_index index = {start_here(p), empty, empty};
    index.keeps_cells =
        !p->file->open_keys && !p->file->takes_ragged && p->file->text.size <= MOST_KEPT_BYTES;
    TRY(survey_first_row(p));
    for (bool more = !listed || !json_accept(&p->c, ']'); more; p->row++) {
        TRY(index_row(p, &index));
        if (listed)
            TRY(json_end_item(&p->c, ']', &more));
        else
            more = json_peek(&p->c) != '\0';
    }
    return finish_index(p, &index, out);
}

/* Our own key for the list of rows, then TensorFlow Serving's and MLflow's. */
static bool is_rows_key(span key) {
    return span_is(key, "rows") || span_is(key, "instances") || span_is(key, "dataframe_records");
}

/* MLflow's "dataframe_split" holds what pandas writes with orient="split": "columns", "index" and "data". */
static status read_envelope(parser *p, bool inner, row_source *out, cJSON **others) {
    json_accept(&p->c, '{');
    for (bool more = !json_accept(&p->c, '}'); more;) {
        span key;
        TRY(json_read_key(&p->c, &key));
        bool rows = is_rows_key(key) || span_is(key, "data");
        if (rows && out->scan)
            return fail(p->c.cx, E_MALFORMED,
                        "The JSON gives its rows twice, the second time as \"%.*s\"; keep one.",
                        SPAN_EXCERPT(key));
        if (rows && !json_accept(&p->c, '['))
            return fail_at(p->c.cx, "rows", "\"%.*s\" must be a list of rows, each an object or an array.",
                           SPAN_EXCERPT(key));
        if (rows)
            TRY(index_rows(p, true, out));
        else if (!inner && span_is(key, "dataframe_split") && json_peek(&p->c) == '{')
            TRY(read_envelope(p, true, out, others));
        else
            TRY(span_is(key, "index") ? json_read_cell(&p->c, &(cell){0})
                                      : json_read_member(&p->c, key, others));
        TRY(json_end_item(&p->c, '}', &more));
    }
    return OK;
}

/* Whether the member whose value comes next holds the rows. "data" is also a likely name for a column. */
static bool holds_rows(span key, json_cursor c, bool after_columns) {
    if (span_is(key, "dataframe_split"))
        return json_peek(&c) == '{';
    return json_accept(&c, '[') &&
           (is_rows_key(key) || (span_is(key, "data") && (after_columns || json_peek(&c) == '[')));
}

static bool names_sparse_column(const table *like, span key) {
    uint32_t id = like ? dictionary_match(&like->names, key) : NOT_FOUND;
    return id != NOT_FOUND && like->columns[id].type == COLUMN_SPARSE;
}

typedef enum { OBJECT_ENVELOPE, OBJECT_RECORD, OBJECT_COLUMNS } object_role;

/* An object at the top is an envelope if it holds the rows, or has no key that is looked for. Otherwise it is
 * the first record or, if it stands alone and has no single values, the table's columns. */
static status find_role(const parser *p, object_role *role) {
    const table *like = p->file->like;
    json_cursor c = p->c;
    json_accept(&c, '{');
    bool looked_for = p->file->open_keys, after_columns = false, more = !json_accept(&c, '}'),
         all_nested = more;
    for (*role = OBJECT_ENVELOPE; more;) {
        span key;
        cell value;
        TRY(json_read_key(&c, &key));
        if (holds_rows(key, c, after_columns))
            return OK;
        looked_for = looked_for || dictionary_match(&p->file->keys, key) != NOT_FOUND;
        TRY(json_read_cell(&c, &value));
        after_columns |= span_is(key, "columns") && value.kind == CELL_NESTED;
        all_nested = all_nested && value.kind == CELL_NESTED && !names_sparse_column(like, key);
        TRY(json_end_item(&c, '}', &more));
    }
    *role = !looked_for ? OBJECT_ENVELOPE : all_nested && !json_peek(&c) ? OBJECT_COLUMNS : OBJECT_RECORD;
    return OK;
}

/* Arrays, one to a line, begin as a list of single values would. */
static bool starts_with_array_line(json_cursor c) {
    ctx quiet = {.budget = c.cx->budget};
    c.cx = &quiet;
    json_cursor inside = c;
    json_accept(&inside, '[');
    return !strchr("[{", json_peek(&inside)) && json_read_cell(&c, &(cell){0}) == OK && json_peek(&c) == '[';
}

static status read_body(parser *p, bool lines, row_source *out, cJSON **others) {
    char first = json_peek(&p->c);
    if (first != '[' && first != '{')
        return json_unexpected(&p->c, "a list of rows");
    object_role role = OBJECT_ENVELOPE;
    if (!lines && first == '{')
        TRY(find_role(p, &role));
    if (role == OBJECT_COLUMNS)
        return json_columns_open(&p->c, out);
    if (lines || role == OBJECT_RECORD || (first == '[' && starts_with_array_line(p->c)))
        return index_rows(p, false, out);
    TRY(json_accept(&p->c, '[') ? index_rows(p, true, out) : read_envelope(p, false, out, others));
    return json_peek(&p->c) ? json_unexpected(&p->c, "the end") : OK;
}

static status name_from_list(ctx *cx, const cJSON *columns, arena *keep, row_source *out) {
    size_t count = 0;
    span *names = TRY_RAW(cx, keep, span, (size_t)cJSON_GetArraySize(columns));
    const cJSON *name;
    cJSON_ArrayForEach(name, columns) {
        const char *text = name->valuestring;
        if (cJSON_IsNumber(name)) /* as pandas names the columns of an array */
            TRY(arena_format(cx, keep, &text, "%s", NUMBER_TEXT(name->valuedouble)));
        else if (!cJSON_IsString(name))
            return fail_at(cx, "columns", "\"columns\" must be a list of names.");
        names[count++] = span_of(text);
    }
    if (count != out->width)
        return fail_at(cx, "columns", "Each row has %zu values, but \"columns\" names %zu.", out->width,
                       count);
    TRY(source_name_columns(cx, out, names, count, keep));
    return out->unnamed && out->options->predicting
               ? fail_at(cx, "columns", "\"columns\" must be a list of different names.")
               : OK;
}

/* How many values a row should have, where the first row cannot be trusted to show it. */
static size_t width_by_names(const cJSON *columns, const read_options *options) {
    if (cJSON_GetArraySize(columns))
        return (size_t)cJSON_GetArraySize(columns);
    size_t width = options->columns ? 1 : options->like->count;
    for (const char *c = options->columns; c && *c; c++)
        width += *c == ',';
    return width;
}

static status name_positions(ctx *cx, const cJSON *columns, arena *keep, row_source *out) {
    const table *like = out->options->like;
    if (columns && !cJSON_IsNull(columns))
        return name_from_list(cx, columns, keep, out);
    if (out->options->columns)
        return source_name_from_option(cx, out, out->width, keep);
    if (!like)
        return source_name_columns(cx, out, NULL, out->width, keep);
    out->names = like->names;
    if (out->width != like->count)
        return fail_at(cx, "rows",
                       "Each row has %zu values, but %zu are needed. Send them in the order of the %s, or "
                       "name them with \"columns\".",
                       out->width, like->count,
                       out->options->predicting ? "model's \"features\"" : "dataset's columns");
    return OK;
}

status json_rows_open(ctx *cx, span text, const dictionary *wanted, arena *keep, row_source *out,
                      cJSON **others) {
    const read_options *options = out->options;
    json_file *file = TRY_NEW(cx, keep, json_file, 1);
    *file = (json_file){.text = text,
                        .keys = wanted ? *wanted : (dictionary){0},
                        .open_keys = !wanted,
                        .like = options->like,
                        .body = options->body,
                        .takes_ragged = options->marks_faults};
    BUFFER(pattern, cx);
    parser p = {json_cursor_over(cx, text, keep), file, .pattern = &pattern};
    *others = NULL;
    TRY(read_body(&p, options->format == FORMAT_JSONL, out, others));
    if (out->scan != scan) /* there are no rows, or they came as columns */
        return OK;
    if (file->shape == ROWS_LISTED && file->takes_ragged)
        out->width = file->width = width_by_names(json_get(*others, "columns"), options);
    if (file->shape == ROWS_LISTED)
        return name_positions(cx, json_get(*others, "columns"), keep, out);
    return wanted ? OK : source_name_columns(cx, out, file->keys.texts, file->keys.count, keep);
}
