#include "core/data/table_codec.h"

#include "core/base/pool.h"

enum { TILE_VALUES = 1 << 18 };

status table_persist_schema(archive *ar, table *t) {
    TRY(archive_size(ar, &t->count, UINT32_MAX));
    TRY(archive_list(ar, &t->columns, t->count));
    for (column *c = t->columns; c < t->columns + t->count; c++) {
        TRY(archive_text(ar, &c->name));
        TRY(archive_whole(ar, &c->type, COLUMN_SPARSE));
        TRY(archive_size(ar, &c->missing, MAX_ROWS));
        if (c->type == COLUMN_CATEGORY)
            TRY(archive_dictionary(ar, &c->levels));
        if (c->type == COLUMN_SPARSE)
            TRY(archive_size(ar, &c->sparse.width, INT32_MAX));
    }
    return ar->loading ? table_index(ar->cx, t, ar->keep) : OK;
}

static status persist_header(archive *ar, void *thing) {
    table *t = thing;
    TRY(archive_size(ar, &t->rows, MAX_ROWS));
    return table_persist_schema(ar, t);
}

typedef struct {
    const table *table;
    size_t index;
} tile;

static status persist_tile(archive *ar, void *thing) {
    const tile *part = thing;
    const table *t = part->table;
    size_t at = part->index * TILE_VALUES, end = MIN(at + TILE_VALUES, t->rows * t->count);
    while (at < end) {
        size_t row = at % t->rows, count = MIN(t->rows - row, end - at);
        TRY(archive_bytes(ar, (double *)t->columns[at / t->rows].values + row, count * sizeof(double)));
        at += count;
    }
    return OK;
}

static const archive_kind header_kind = {"FITDTABL", 1, "dataset", persist_header};
static const archive_kind tile_kind = {"FITDTILE", 1, "dataset", persist_tile};

typedef struct {
    const table *table;
    const record_io *io;
} transfer;

static size_t tile_count(const table *t) {
    return divide_up(t->rows * t->count, TILE_VALUES);
}

static status save_record(ctx *cx, void *argument, size_t record) {
    const transfer *t = argument;
    BUFFER(bytes, cx);
    if (record == 0)
        TRY(archive_save(cx, &header_kind, t->table, &bytes));
    else
        TRY(archive_save(cx, &tile_kind, &(tile){t->table, record - 1}, &bytes));
    return t->io->put(cx, t->io->shelf, record, buffer_span(&bytes));
}

status table_save(ctx *cx, const table *t, const record_io *io) {
    return parallel_for(cx, 1 + tile_count(t), save_record, &(transfer){t, io});
}

static status load_tile(ctx *cx, void *argument, size_t index) {
    const transfer *t = argument;
    BUFFER(bytes, cx);
    TRY(t->io->get(cx, t->io->shelf, index + 1, &bytes));
    return archive_load(cx, &tile_kind, buffer_span(&bytes), NULL, &(tile){t->table, index});
}

status table_load(ctx *cx, const record_io *io, arena *keep, table *out) {
    BUFFER(header, cx);
    *out = (table){0};
    TRY(io->get(cx, io->shelf, 0, &header));
    TRY(archive_load(cx, &header_kind, buffer_span(&header), keep, out));
    double *values;
    size_t stride;
    TRY(table_allocate_values(cx, out->rows, out->count, keep, &values, &stride));
    for (size_t j = 0; j < out->count; j++)
        out->columns[j].values = values + j * stride;
    return parallel_for(cx, tile_count(out), load_tile, &(transfer){out, io});
}
