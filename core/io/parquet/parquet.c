/* Flat Parquet files, as the Apache Parquet format describes them. Columns are read in parallel, and so are
 * each column's row groups. */
#include "core/io/parquet/parquet.h"

#include "core/base/pool.h"
#include "core/io/markers.h"
#include "core/io/parquet/pages.h"

/* How many times its own size a file may unpack to. Columns that are nearly constant reach hundreds. */
enum { MOST_EXPANSION = 1000 };

typedef struct {
    parquet_file file;
    marker_list markers;
    arena *keep;
    column *columns; /* one that turns out to hold no text loses its `values` */
} table_reading;

static status read_one_chunk(ctx *cx, void *chunks, size_t group) {
    return parquet_read_chunk(cx, (chunk_reading *)chunks + group);
}

static size_t rows_of(const chunk_reading *chunk) {
    return chunk->file->group_starts[chunk->group + 1] - chunk->file->group_starts[chunk->group];
}

static status finish_numbers(ctx *cx, const table_reading *t, span name, column *c) {
    double *values = (double *)c->values;
    if (c->type == COLUMN_NUMBER)
        markers_blank(&t->markers, values, t->file.rows);
    for (size_t row = 0; row < t->file.rows; row++) {
        if (__builtin_expect(fabs(values[row]) < INFINITY, 1))
            continue;
        const char *word = values[row] > 0 ? "inf" : "-inf";
        if (isinf(values[row]) && !markers_hold(&t->markers, span_of(word)))
            return fail(
                cx, E_INVALID,
                "Column \"%.*s\" holds numbers, but row %zu has %s, which no model can use. Correct the "
                "cells, or pass na=inf,-inf to read them as missing.",
                SPAN_EXCERPT(name), row + 1, word);
        values[row] = NAN;
        c->missing++;
    }
    return OK;
}

/* Adds the texts that the chunk's rows use to the column's levels, and gives the level of each. Blank texts
 * and markers of missing values get NOT_FOUND. Drops the column if it turns out to hold bytes that are no
 * text. */
static status add_levels(ctx *cx, const table_reading *t, const chunk_reading *chunk, column *c,
                         uint32_t **levels) {
    SCRATCH(tmp, cx);
    uint32_t *found = *levels = TRY_RAW(cx, chunk->keep, uint32_t, chunk->text_count);
    memset(found, 0xff, chunk->text_count * sizeof *found);
    for (size_t i = 0, rows = rows_of(chunk); i < rows; i++)
        if (!isnan(chunk->values[i]))
            found[(uint32_t)chunk->values[i]] = 0;
    size_t count = 0;
    for (size_t k = 0; k < chunk->text_count; k++) {
        span text = chunk->texts[k];
        if (found[k] == NOT_FOUND)
            continue;
        bool unfit = text.size > MAX_CELL_BYTES || text_valid_length(text) < text.size;
        if (unfit && chunk->column->meaning == MEANS_BYTES) {
            c->values = NULL;
            return OK;
        }
        if (unfit)
            return fail(cx, text.size > MAX_CELL_BYTES ? E_TOO_LARGE : E_MALFORMED,
                        "Column \"%.*s\" has a text that is longer than %d bytes, holds a NUL, or is not "
                        "UTF-8. Correct it, or drop the column.",
                        SPAN_EXCERPT(chunk->column->name), MAX_CELL_BYTES);
        TRY(tidy_text(cx, text, tmp, &text));
        found[k] = text.size && !markers_hold(&t->markers, text) ? (uint32_t)count : NOT_FOUND;
        if (found[k] != NOT_FOUND)
            chunk->texts[count++] = text;
    }
    uint32_t *ids = TRY_RAW(cx, tmp, uint32_t, count);
    TRY(dictionary_add_all(cx, &c->levels, t->keep, chunk->texts, count, ids));
    for (size_t k = 0; k < chunk->text_count; k++)
        found[k] = found[k] == NOT_FOUND ? NOT_FOUND : ids[found[k]];
    return OK;
}

static status finish_category(ctx *cx, const table_reading *t, const chunk_reading *chunks, arena *tmp,
                              column *c) {
    size_t groups = t->file.groups;
    uint32_t **levels = TRY_RAW(cx, tmp, uint32_t *, groups);
    for (size_t g = 0; g < groups && c->values; g++) {
        TRY(add_levels(cx, t, &chunks[g], c, &levels[g]));
        /* Ids and free text get all their room at once, as growing would leave as much again unused. */
        size_t rows_seen = t->file.group_starts[g + 1];
        if (rows_seen > t->file.rows / 64 && c->levels.count > rows_seen - rows_seen / 64)
            TRY(dictionary_reserve(cx, &c->levels, t->keep, t->file.rows));
    }
    if (!c->values)
        return OK;
    uint32_t *sorted = TRY_NEW(cx, tmp, uint32_t, c->levels.count);
    if (c->levels.count > 1)
        TRY(dictionary_sort(cx, &c->levels, sorted));
    size_t missing = 0;
    for (size_t g = 0; g < groups; g++) {
        for (double *value = chunks[g].values, *end = value + rows_of(&chunks[g]); value < end; value++) {
            uint32_t level = isnan(*value) ? NOT_FOUND : levels[g][(uint32_t)*value];
            *value = level == NOT_FOUND ? NAN : (double)sorted[level];
            missing += level == NOT_FOUND;
        }
    }
    c->missing = missing;
    return OK;
}

static status read_column(ctx *cx, table_reading *t, size_t j) {
    const parquet_column *stored = &t->file.columns[j];
    column *c = &t->columns[j];
    SCRATCH(tmp, cx);
    chunk_reading *chunks = TRY_RAW(cx, tmp, chunk_reading, t->file.groups);
    /* Whole numbers too long for a double are ids. As in a CSV file, they are read again as a category. */
    for (bool as_text = stored->meaning >= MEANS_BOOLEAN;; as_text = true) {
        for (size_t g = 0; g < t->file.groups; g++)
            chunks[g] = (chunk_reading){&t->file, stored, g, (double *)c->values + t->file.group_starts[g],
                                        as_text,  tmp};
        TRY(parallel_for(cx, t->file.groups, read_one_chunk, chunks));
        if (as_text) {
            c->type = COLUMN_CATEGORY;
            return finish_category(cx, t, chunks, tmp, c);
        }
        bool needs_text = false;
        for (size_t g = 0; g < t->file.groups; g++)
            needs_text |= chunks[g].needs_text;
        if (!needs_text)
            break;
    }
    c->type = stored->meaning >= MEANS_DATE ? COLUMN_DATE : COLUMN_NUMBER;
    c->zone = c->type == COLUMN_DATE ? stored->zone : (time_zone){0};
    return finish_numbers(cx, t, stored->name, c);
}

/* Goes through the columns twice. Text takes longest, so it starts in the first round. */
static status read_column_in_turn(ctx *cx, void *argument, size_t turn) {
    table_reading *t = argument;
    size_t j = turn % t->file.count;
    bool first_round = turn < t->file.count;
    return (t->file.columns[j].meaning >= MEANS_TEXT) == first_round ? read_column(cx, t, j) : OK;
}

/* pandas stores an index that has no name as __index_level_0__. It is left unnamed, as in its CSV files. */
static status name_columns(ctx *cx, table_reading *t, arena *tmp, row_source *out) {
    span *names = TRY_RAW(cx, tmp, span, t->file.count);
    size_t count = 0;
    for (size_t j = 0; j < t->file.count; j++) {
        span name = t->file.columns[j].name;
        if (!t->columns[j].values) {
            parquet_leave_out(&t->file, name);
            continue;
        }
        names[count] = span_starts(name, "__index_level_") ? span_of("") : name;
        t->columns[count++] = t->columns[j];
    }
    const char *left_out = t->file.left_out.count ? name_list_text(&t->file.left_out) : NULL;
    if (left_out && (!count || out->options->predicting))
        return fail(cx, E_INVALID,
                    "These columns are nested or binary, so they cannot be read: %s. Flatten them into "
                    "columns of single values.",
                    left_out);
    if (left_out)
        ctx_warn(cx, "nested_columns",
                 "These columns are nested or binary, and were left out: %s. To use them, flatten them into "
                 "columns of single values.",
                 left_out);
    return source_name_columns(cx, out, names, count, t->keep);
}

status parquet_open(ctx *cx, span bytes, const dictionary *wanted, arena *keep, row_source *out) {
    SCRATCH(tmp, cx);
    table_reading t = {.file.limit = unpacked_limit(out->options, bytes.size, MOST_EXPANSION), .keep = keep};
    TRY(markers_parse(cx, na_in_effect(out->options), &t.markers));
    TRY(parquet_read_metadata(cx, bytes, wanted, tmp, &t.file));
    TRY(check_cell_count(cx, "Parquet file", t.file.rows, t.file.count, bytes.size));
    double *values;
    size_t stride;
    TRY(table_allocate_values(cx, t.file.rows, t.file.count, keep, &values, &stride));
    t.columns = TRY_NEW(cx, keep, column, t.file.count);
    for (size_t j = 0; j < t.file.count; j++)
        t.columns[j].values = values + j * stride;
    TRY(parallel_for(cx, 2 * t.file.count, read_column_in_turn, &t));
    TRY(name_columns(cx, &t, tmp, out));
    return source_of_columns(cx, out, t.columns, t.file.rows, keep);
}
