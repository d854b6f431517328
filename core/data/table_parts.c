#include "core/data/table_parts.h"

#include "core/base/pool.h"

/* Whether NA is a level decides how the reader takes it in later rows, so a header keeps that one. */
static status join_header_levels(ctx *cx, column *whole, const column *added, arena *keep) {
    span na = span_of("NA");
    bool has_na =
        dictionary_find(&whole->levels, na) != NOT_FOUND || dictionary_find(&added->levels, na) != NOT_FOUND;
    whole->levels = (dictionary){0};
    return has_na ? dictionary_add(cx, &whole->levels, keep, na, &(uint32_t){0}) : OK;
}

status table_join_headers(ctx *cx, const table *earlier, const table *added, arena *keep, table *out) {
    if (added->rows > MAX_ROWS - earlier->rows)
        return fail(cx, E_TOO_LARGE, "A dataset holds at most %zu rows. Start another.", (size_t)MAX_ROWS);
    *out = *earlier;
    out->rows += added->rows;
    out->columns = TRY_COPY(cx, keep, column, earlier->columns, earlier->count);
    for (size_t j = 0; j < out->count; j++) {
        column *whole = &out->columns[j];
        const column *part = &added->columns[j];
        whole->missing += part->missing;
        whole->sparse.width = MAX(whole->sparse.width, part->sparse.width);
        whole->zone = zone_join(whole->zone, part->zone);
        if (!whole->notation) {
            whole->notation = part->notation;
            whole->notation_guessed = part->notation_guessed;
        }
        TRY(join_header_levels(cx, whole, part, keep));
    }
    return OK;
}

static record_io after_header(const record_io *io) {
    record_io rows = *io;
    rows.first_record++;
    return rows;
}

status table_save_part(ctx *cx, const table *whole_header, const table *added, const record_io *io) {
    record_io rows = after_header(io);
    TRY(table_save_header(cx, whole_header, io));
    return table_save(cx, added, &rows);
}

/* The whole table while its parts are loaded into it. */
typedef struct {
    table *whole;
    table *parts;
    size_t count;
    arena *keep;
} assembly;

static void renumber_levels(const column *c, size_t rows, const uint32_t *new_ids) {
    double *values = (double *)c->values;
    for (size_t i = 0; i < rows; i++)
        values[i] = isnan(values[i]) ? NAN : (double)new_ids[(size_t)values[i]];
}

static status join_levels(ctx *cx, const assembly *a, size_t j) {
    SCRATCH(tmp, cx);
    dictionary *levels = &a->whole->columns[j].levels;
    *levels = (dictionary){0};
    uint32_t **ids = TRY_NEW(cx, tmp, uint32_t *, a->count);
    for (size_t k = 0; k < a->count; k++) {
        const dictionary *own = &a->parts[k].columns[j].levels;
        ids[k] = TRY_RAW(cx, tmp, uint32_t, own->count);
        TRY(dictionary_add_all(cx, levels, a->keep, own->texts, own->count, ids[k]));
    }
    uint32_t *sorted_ids = TRY_RAW(cx, tmp, uint32_t, levels->count);
    TRY(dictionary_sort(cx, levels, sorted_ids));
    for (size_t k = 0; k < a->count; k++) {
        const column *c = &a->parts[k].columns[j];
        for (size_t id = 0; id < c->levels.count; id++)
            ids[k][id] = sorted_ids[ids[k][id]];
        renumber_levels(c, a->parts[k].rows, ids[k]);
    }
    return OK;
}

static status join_sparse(ctx *cx, const assembly *a, size_t j) {
    size_t entries = 0, row = 0;
    for (const table *part = a->parts; part < a->parts + a->count; part++)
        entries += part->columns[j].sparse.starts[part->rows];
    size_t *starts = TRY_NEW(cx, a->keep, size_t, a->whole->rows + 1);
    uint32_t *indices = TRY_RAW(cx, a->keep, uint32_t, entries);
    double *values = TRY_RAW(cx, a->keep, double, entries);
    for (const table *part = a->parts; part < a->parts + a->count; part++) {
        const sparse_matrix *m = &part->columns[j].sparse;
        size_t first = starts[row];
        copy_bytes(indices + first, m->indices, m->starts[m->rows] * sizeof *indices);
        copy_bytes(values + first, m->values, m->starts[m->rows] * sizeof *values);
        for (size_t i = 1; i <= m->rows; i++)
            starts[++row] = first + m->starts[i];
    }
    sparse_matrix *whole = &a->whole->columns[j].sparse;
    *whole = (sparse_matrix){row, whole->width, starts, indices, values};
    return OK;
}

static status join_column(ctx *cx, void *argument, size_t j) {
    const assembly *a = argument;
    column_type type = a->whole->columns[j].type;
    return type == COLUMN_CATEGORY ? join_levels(cx, a, j)
           : type == COLUMN_SPARSE ? join_sparse(cx, a, j)
                                   : OK;
}

status table_load_parts(ctx *cx, const record_io *parts, size_t count, arena *keep, table *out) {
    if (count == 1)
        return table_load(cx, parts, keep, out);
    SCRATCH(tmp, cx);
    TRY(table_load_header(cx, &parts[count - 1], keep, out));
    double *values;
    size_t stride, rows = 0;
    TRY(table_allocate_values(cx, out->rows, out->count, keep, &values, &stride));
    for (size_t j = 0; j < out->count; j++)
        out->columns[j].values = out->columns[j].type == COLUMN_SPARSE ? NULL : values + j * stride;
    assembly a = {out, TRY_NEW(cx, tmp, table, count), count, keep};
    for (size_t k = 0; k < count; k++) {
        record_io io = k ? after_header(&parts[k]) : parts[k];
        TRY(table_load_into(cx, &io, out, rows, tmp, &a.parts[k]));
        rows += a.parts[k].rows;
    }
    if (rows != out->rows)
        return fail(cx, E_DAMAGED, "The stored data is damaged: some of its rows are absent.");
    return parallel_for(cx, out->count, join_column, &a);
}
