#include "core/data/take.h"

#include "core/base/json/json.h"
#include "core/base/pool.h"

static status gather_sparse(ctx *cx, const sparse_matrix *from, row_set rows, arena *keep,
                            sparse_matrix *out) {
    size_t *starts = TRY_NEW(cx, keep, size_t, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++)
        starts[i + 1] = starts[i] + from->starts[row_at(rows, i) + 1] - from->starts[row_at(rows, i)];
    uint32_t *indices = TRY_RAW(cx, keep, uint32_t, starts[rows.count]);
    double *values = TRY_RAW(cx, keep, double, starts[rows.count]);
    for (size_t i = 0; i < rows.count; i++) {
        size_t at = from->starts[row_at(rows, i)], count = starts[i + 1] - starts[i];
        copy_bytes(indices + starts[i], from->indices + at, count * sizeof *indices);
        copy_bytes(values + starts[i], from->values + at, count * sizeof *values);
    }
    *out = (sparse_matrix){rows.count, from->width, starts, indices, values};
    return OK;
}

/* Gives the column its own copy of the levels that it uses, in code point order. */
static status own_levels(ctx *cx, column *c, double *values, size_t rows, arena *keep) {
    SCRATCH(tmp, cx);
    dictionary all = c->levels;
    uint32_t *ids = TRY_NEW(cx, tmp, uint32_t, all.count),
                            *sorted_ids = TRY_RAW(cx, tmp, uint32_t, all.count);
    for (size_t i = 0; i < rows; i++)
        if (values[i] >= 0)
            ids[(size_t)values[i]] = 1;
    span *used = TRY_RAW(cx, tmp, span, MIN(all.count, rows));
    uint32_t count = 0;
    for (size_t level = 0; level < all.count; level++)
        if (ids[level])
            used[ids[level] = count++] = all.texts[level];
    c->levels = (dictionary){0};
    TRY(dictionary_reserve(cx, &c->levels, keep, count));
    TRY(dictionary_add_all(cx, &c->levels, keep, used, count, NULL));
    TRY(dictionary_sort(cx, &c->levels, sorted_ids));
    for (size_t i = 0; i < rows; i++)
        values[i] = values[i] >= 0 ? (double)sorted_ids[ids[(size_t)values[i]]] : NAN;
    return OK;
}

static status stand_alone(ctx *cx, column *c, double *values, size_t rows, arena *keep) {
    TRY(arena_text(cx, keep, c->name, strlen(c->name), &c->name));
    if (c->type == COLUMN_CATEGORY)
        TRY(own_levels(cx, c, values, rows, keep));
    c->missing = 0;
    for (size_t i = 0; c->type != COLUMN_SPARSE && i < rows; i++)
        c->missing += isnan(values[i]) != 0;
    return OK;
}

typedef struct {
    column *columns; /* start as copies of the sources' */
    row_set rows;
    double *values;
    size_t stride;
    bool independent;
    arena *keep;
} gathering;

static status gather_some(ctx *cx, void *argument, size_t first, size_t end) {
    const gathering *g = argument;
    for (size_t j = first; j < end; j++) {
        column *c = &g->columns[j];
        double *values = g->values + j * g->stride;
        if (c->type == COLUMN_SPARSE) {
            TRY(gather_sparse(cx, &c->sparse, g->rows, g->keep, &c->sparse));
        } else {
            rows_gather(g->rows, c->values, NAN, 0, values);
            c->values = values;
        }
        if (g->independent)
            TRY(stand_alone(cx, c, values, g->rows.count, g->keep));
    }
    return OK;
}

static status gather_columns(ctx *cx, table *t, row_set rows, bool independent, arena *keep) {
    enum { VALUES_PER_TASK = 65536 };
    gathering g = {t->columns, rows, .independent = independent, .keep = keep};
    TRY(table_allocate_values(cx, rows.count, t->count, keep, &g.values, &g.stride));
    return parallel_ranges(cx, t->count, divide_up(VALUES_PER_TASK, MAX(rows.count, 1)), gather_some, &g);
}

status table_view(ctx *cx, const table *t, row_set rows, arena *keep, table *out) {
    *out = (table){.rows = rows.count,
                   .count = t->count,
                   .columns = TRY_COPY(cx, keep, column, t->columns, t->count), .names = t->names,
                                       .form = t->form};
    if (rows.index)
        return gather_columns(cx, out, rows, false, keep);
    for (column *c = out->columns; c < out->columns + out->count; c++) {
        if (c->type == COLUMN_SPARSE) {
            c->sparse.starts += rows.first;
            c->sparse.rows = rows.count;
        } else {
            c->values += rows.first;
        }
    }
    return OK;
}

status table_copy(ctx *cx, const table *t, row_set rows, arena *keep, table *out) {
    *out = (table){
        .rows = rows.count, .count = t->count, .columns = TRY_COPY(cx, keep, column, t->columns, t->count)};
    if (t->sources) {
        cJSON *sources = cJSON_Duplicate(t->sources, true);
        TRY(json_keep(cx, keep, sources));
        out->sources = sources;
    }
    TRY(gather_columns(cx, out, rows, true, keep));
    TRY(file_form_copy(cx, &t->form, keep, &out->form));
    return table_index(cx, out, keep);
}
