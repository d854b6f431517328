#include "core/data/table_codec.h"

#include "core/base/pool.h"
#include "core/data/packing.h"

enum { TILE_VALUES = 1 << 18, TILE_TEXTS = 1 << 15, MOST_LEVELS_IN_HEADER = 1024 };

static status persist_conventions(archive *ar, column *c) {
    enum { DAY = 86400 };
    TRY(archive_flag(ar, &c->notation_guessed));
    TRY(archive_whole(ar, &c->zone.use, OFFSETS_PARTIAL));
    TRY(archive_bytes(ar, &c->zone.offset, sizeof c->zone.offset));
    return archive_require(ar, c->zone.offset > -DAY && c->zone.offset < DAY, "a time offset");
}

status table_persist_schema(archive *ar, table *t) {
    TRY(archive_size(ar, &t->count, UINT32_MAX));
    TRY(archive_list(ar, &t->columns, t->count));
    for (column *c = t->columns; c < t->columns + t->count; c++) {
        TRY(archive_text(ar, &c->name));
        TRY(archive_whole(ar, &c->type, COLUMN_SPARSE));
        TRY(archive_whole(ar, &c->notation, NOTATION_ONE_BASED));
        if (ar->format >= 2)
            TRY(persist_conventions(ar, c));
        TRY(archive_size(ar, &c->missing, MAX_ROWS));
        if (c->type == COLUMN_CATEGORY)
            TRY(archive_dictionary(ar, &c->levels));
        if (c->type == COLUMN_SPARSE)
            TRY(archive_size(ar, &c->sparse.width, MAX_SPARSE_WIDTH));
    }
    TRY(file_form_persist(ar, &t->form));
    return ar->loading ? table_index(ar->cx, t, ar->keep) : OK;
}

/* A table on its way to or from its records. */
typedef struct {
    table *table;
    const record_io *io;
    bool loading;
    arena *keep;
    size_t *entries; /* of each sparse column; of a category, the levels that are in tiles */
    span **levels;   /* the texts of those */
    buffer tiles;
} transfer;

typedef enum { TILE_DENSE, TILE_LEVELS, TILE_STARTS, TILE_ENTRIES } tile_kind;

/* Items `from` to `to` of a column. A dense tile runs on down the columns that follow. */
typedef struct {
    const transfer *transfer;
    tile_kind kind;
    size_t column, from, to;
} tile;

static status persist_sources(archive *ar, table *t) {
    bool has_sources = t->sources;
    TRY(archive_flag(ar, &has_sources));
    if (!has_sources)
        return OK;
    TRY(archive_json(ar, &t->sources));
    return archive_require(ar, (size_t)cJSON_GetArraySize(t->sources) == t->count, "the list of sources");
}

static status persist_header(archive *ar, void *thing) {
    transfer *move = thing;
    table *t = move->table;
    TRY(archive_size(ar, &t->rows, MAX_ROWS));
    TRY(table_persist_schema(ar, t));
    TRY(persist_sources(ar, t));
    return archive_array(ar, &move->entries, t->count);
}

static bool levels_are_known(double levels, const double *values, size_t count) {
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++)
        unknown += (values[i] < 0) | (values[i] >= levels);
    return unknown == 0;
}

static status persist_dense(archive *ar, const tile *part) {
    const table *t = part->transfer->table;
    for (size_t at = part->from, count; at < part->to; at += count) {
        const column *c = &t->columns[part->column + at / t->rows];
        double *values = (double *)c->values + at % t->rows;
        count = MIN(t->rows - at % t->rows, part->to - at);
        TRY(archive_packed(ar, values, count));
        if (ar->loading && c->type == COLUMN_CATEGORY)
            TRY(archive_require(
                ar,
                levels_are_known((double)MAX(c->levels.count, part->transfer->entries[c - t->columns]),
                                 values, count),
                "a level"));
    }
    return OK;
}

/* Their size in all, then each with a NUL after it. */
static status save_levels(archive *ar, const span *texts, size_t count) {
    enum { AHEAD = 16 }; /* sorted levels lie all over memory */
    size_t size = count;
    for (size_t i = 0; i < count; i++)
        size += texts[i].size;
    TRY(archive_size(ar, &size, SIZE_MAX));
    buffer_room(ar->out, size + sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(texts[MIN(i + AHEAD, count - 1)].data);
        buffer_add(ar->out, texts[i].data, texts[i].size + 1);
    }
    return buffer_status(ar->cx, ar->out);
}

static status load_levels(archive *ar, span *texts, size_t count) {
    span rest = {0};
    TRY(archive_size(ar, &rest.size, SIZE_MAX));
    TRY(archive_array(ar, &rest.data, rest.size));
    for (size_t i = 0; i < count; i++) {
        texts[i] = (span){rest.data, text_valid_length(rest)};
        TRY(archive_require(ar, texts[i].size < rest.size && !rest.data[texts[i].size], "a level"));
        rest = span_from(rest, texts[i].size + 1);
    }
    return OK;
}

static status persist_tile(archive *ar, void *thing) {
    const tile *part = thing;
    const sparse_matrix *m = &part->transfer->table->columns[part->column].sparse;
    size_t count = part->to - part->from;
    if (part->kind == TILE_DENSE)
        return persist_dense(ar, part);
    if (part->kind == TILE_LEVELS)
        return ar->loading ? load_levels(ar, part->transfer->levels[part->column] + part->from, count)
                           : save_levels(ar, part->transfer->levels[part->column] + part->from, count);
    if (part->kind == TILE_STARTS)
        return archive_bytes(ar, (size_t *)m->starts + part->from, count * sizeof *m->starts);
    TRY(archive_bytes(ar, (uint32_t *)m->indices + part->from, count * sizeof *m->indices));
    return archive_packed(ar, (double *)m->values + part->from, count);
}

static const archive_kind header_record = {"FITDTABL", 2, "dataset", persist_header};
static const archive_kind tile_record = {"FITDTILE", 1, "dataset", persist_tile};

static void add_tiles(transfer *move, tile_kind kind, size_t j, size_t items) {
    size_t step = kind == TILE_LEVELS ? TILE_TEXTS : TILE_VALUES;
    for (size_t from = 0; from < items; from += step)
        buffer_add(&move->tiles, &(tile){move, kind, j, from, MIN(from + step, items)}, sizeof(tile));
}

static void plan_tiles(transfer *move) {
    const table *t = move->table;
    for (size_t j = 0; j < t->count; j++)
        if (t->columns[j].type == COLUMN_CATEGORY)
            add_tiles(move, TILE_LEVELS, j, move->entries[j]);
    for (size_t j = 0, next; j < t->count; j = next) {
        next = j + 1;
        if (t->columns[j].type == COLUMN_SPARSE) {
            add_tiles(move, TILE_STARTS, j, t->rows + 1);
            add_tiles(move, TILE_ENTRIES, j, move->entries[j]);
            continue;
        }
        while (next < t->count && t->columns[next].type != COLUMN_SPARSE)
            next++;
        add_tiles(move, TILE_DENSE, j, t->rows * (next - j));
    }
}

static status move_record(ctx *cx, const transfer *move, size_t record, const archive_kind *kind,
                          void *thing) {
    BUFFER(bytes, cx);
    record += move->io->first_record;
    if (move->loading) {
        TRY(move->io->get(cx, move->io->context, record, &bytes));
        return archive_load(cx, kind, buffer_span(&bytes), move->keep, thing);
    }
    TRY(archive_save(cx, kind, thing, &bytes));
    return move->io->put(cx, move->io->context, record, buffer_span(&bytes));
}

static status move_tile(ctx *cx, void *argument, size_t index) {
    const transfer *move = argument;
    return move_record(cx, move, index + 1, &tile_record, (tile *)move->tiles.data + index);
}

static status move_tiles(ctx *cx, transfer *move) {
    move->tiles = (buffer){.budget = cx->budget};
    plan_tiles(move);
    status moved = buffer_status(cx, &move->tiles);
    if (moved == OK)
        moved = parallel_for(cx, move->tiles.size / sizeof(tile), move_tile, move);
    buffer_free(&move->tiles);
    return moved;
}

status table_save(ctx *cx, const table *t, const record_io *io) {
    SCRATCH(tmp, cx);
    table header = *t;
    header.columns = TRY_COPY(cx, tmp, column, t->columns, t->count);
    transfer move = {.table = &header, .io = io, .entries = TRY_NEW(cx, tmp, size_t, t->count)};
    move.levels = TRY_NEW(cx, tmp, span *, t->count);
    for (size_t j = 0; j < t->count; j++) {
        column *c = &header.columns[j];
        if (c->type == COLUMN_SPARSE)
            move.entries[j] = c->sparse.starts[t->rows];
        if (c->type == COLUMN_CATEGORY && c->levels.count > MOST_LEVELS_IN_HEADER) {
            move.entries[j] = c->levels.count;
            move.levels[j] = c->levels.texts;
            c->levels = (dictionary){0};
        }
    }
    TRY(move_record(cx, &move, 0, &header_record, &move));
    return move_tiles(cx, &move);
}

status table_save_header(ctx *cx, const table *t, const record_io *io) {
    SCRATCH(tmp, cx);
    transfer move = {.table = (table *)t, .io = io, .entries = TRY_NEW(cx, tmp, size_t, t->count)};
    return move_record(cx, &move, 0, &header_record, &move);
}

static status allocate_columns(ctx *cx, transfer *move, const table *whole, size_t first_row, arena *tmp) {
    table *t = move->table;
    move->levels = TRY_NEW(cx, tmp, span *, t->count);
    double *values;
    size_t stride;
    TRY(table_allocate_values(cx, whole ? 0 : t->rows, t->count, move->keep, &values, &stride));
    for (size_t j = 0; j < t->count; j++) {
        sparse_matrix *m = &t->columns[j].sparse;
        if (t->columns[j].type != COLUMN_SPARSE) {
            t->columns[j].values = whole ? whole->columns[j].values + first_row : values + j * stride;
            move->levels[j] = TRY_RAW(cx, tmp, span, move->entries[j]);
            continue;
        }
        m->rows = t->rows;
        m->starts = TRY_RAW(cx, move->keep, size_t, t->rows + 1);
        m->indices = TRY_RAW(cx, move->keep, uint32_t, move->entries[j]);
        m->values = TRY_RAW(cx, move->keep, double, move->entries[j]);
    }
    return OK;
}

static bool sparse_is_sound(const sparse_matrix *m, size_t entries) {
    bool sound = m->starts[0] == 0 && m->starts[m->rows] == entries;
    for (size_t row = 0; row < m->rows; row++)
        sound &= m->starts[row] <= m->starts[row + 1];
    for (size_t at = 0; at < entries; at++)
        sound &= m->indices[at] < m->width;
    return sound;
}

static status finish_column(ctx *cx, void *argument, size_t j) {
    const transfer *move = argument;
    column *c = &move->table->columns[j];
    size_t entries = move->entries[j];
    bool sound = c->type != COLUMN_SPARSE || sparse_is_sound(&c->sparse, entries);
    if (c->type == COLUMN_CATEGORY && entries) {
        TRY(dictionary_adopt(cx, &c->levels, move->keep, move->levels[j], entries));
        sound = c->levels.count == entries;
    }
    return sound ? OK
                 : fail(cx, E_DAMAGED, "The stored data is damaged: column \"%.80s\" is not valid.", c->name);
}

static status load_header(ctx *cx, const record_io *io, arena *keep, table *out, transfer *move) {
    *out = (table){0};
    *move = (transfer){.table = out, .io = io, .loading = true, .keep = keep};
    return move_record(cx, move, 0, &header_record, move);
}

status table_load_header(ctx *cx, const record_io *io, arena *keep, table *out) {
    return load_header(cx, io, keep, out, &(transfer){0});
}

static bool is_part_of(const table *part, const table *whole, size_t first_row) {
    bool fits = part->count == whole->count && part->rows <= whole->rows - first_row;
    for (size_t j = 0; fits && j < part->count; j++)
        fits = part->columns[j].type == whole->columns[j].type &&
               part->columns[j].sparse.width <= whole->columns[j].sparse.width;
    return fits;
}

status table_load_into(ctx *cx, const record_io *io, const table *whole, size_t first_row, arena *keep,
                       table *out) {
    SCRATCH(tmp, cx);
    transfer move;
    TRY(load_header(cx, io, keep, out, &move));
    if (whole && !is_part_of(out, whole, first_row))
        return fail(cx, E_DAMAGED, "The stored data is damaged: its appended rows do not match the others.");
    TRY(allocate_columns(cx, &move, whole, first_row, tmp));
    TRY(move_tiles(cx, &move));
    return parallel_for(cx, out->count, finish_column, &move);
}

status table_load(ctx *cx, const record_io *io, arena *keep, table *out) {
    return table_load_into(cx, io, NULL, 0, keep, out);
}
