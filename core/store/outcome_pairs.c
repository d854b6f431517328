/* Reading the records of the prediction log that have an outcome. */
#include "core/math/sort.h"
#include "core/store/prediction_blocks.h"

/* A read holds up checkpoints, and so new records. Each takes only this many blocks. */
enum { BLOCKS_PER_READ = 256 };

typedef struct {
    pairs_request request;
    size_t width, room;
    int64_t last_key;
    size_t blocks_read;
    stored_pairs *out;
} pair_reader;

static void take_pair(pair_reader *r, stored_outcome outcome, const char *outputs, int64_t at_ms, span id) {
    stored_pairs *p = r->out;
    memcpy(p->outputs + p->count * r->width, outputs, r->width * sizeof(double));
    p->values[p->count] = outcome.value;
    if (p->times)
        p->times[p->count] = at_ms;
    if (p->keys)
        p->keys[p->count] = (pair_key){id_hash(id), outcome.report};
    p->count++;
}

static status take_block(ctx *cx, sqlite3_stmt *row, void *argument) {
    pair_reader *r = argument;
    r->last_key = sqlite3_column_int64(row, 0);
    r->blocks_read++;
    span times = sql_column_blob(row, 1), outcomes = sql_column_blob(row, 2);
    span outputs = sql_column_blob(row, 3), ids = sql_column_blob(row, 4);
    size_t count = times.size / sizeof(int64_t), row_bytes = r->width * sizeof(double);
    TRY(require_sound_block(cx, !outcomes.size || outputs.size == count * row_bytes));
    for (size_t slot = 0; slot < count; slot++) {
        int64_t at_ms = time_at(times, slot);
        span id = ids.size ? ids_take(&ids) : ids;
        stored_outcome outcome = {0};
        if (at_ms < r->request.window.since_ms || at_ms >= time_window_end(r->request.window))
            continue;
        r->out->recorded++;
        if ((slot + 1) * sizeof outcome <= outcomes.size)
            memcpy(&outcome, outcomes.data + slot * sizeof outcome, sizeof outcome);
        if (outcome.report && r->out->count < r->room)
            take_pair(r, outcome, outputs.data + slot * row_bytes, at_ms, id);
    }
    return OK;
}

#define IN_WINDOW "version = ?1 AND +last_ms >= ?2 AND first_ms < ?3"
#define WINDOW_VALUES(version, window)                                                                       \
    sql_integer(version), sql_integer((window).since_ms), sql_integer(time_window_end(window))

/* Room for the outcomes that there are now. As many may be left out as arrive during the read. */
static status make_room(ctx *cx, database *db, int64_t version, arena *keep, pair_reader *r) {
    int64_t bytes = 0;
    TRY(sql_read(cx, db,
                 "SELECT sum(length(outcomes)) FROM blocks JOIN block_outcomes USING (key) WHERE " IN_WINDOW,
                 SQL_VALUES(WINDOW_VALUES(version, r->request.window)), sql_take_integer, &bytes));
    r->room = (size_t)bytes / sizeof(stored_outcome);
    r->out->outputs = TRY_RAW(cx, keep, double, size_product(r->room, r->width));
    r->out->values = TRY_RAW(cx, keep, double, r->room);
    if (r->request.with_times)
        r->out->times = TRY_RAW(cx, keep, int64_t, r->room);
    if (r->request.with_keys)
        r->out->keys = TRY_RAW(cx, keep, pair_key, r->room);
    return OK;
}

static status read_blocks(ctx *cx, database *db, int64_t version, pair_reader *r) {
    do {
        TRY(ctx_poll(cx));
        r->blocks_read = 0;
        TRY(sql_read(cx, db,
                     "SELECT key, times, outcomes, iif(length(outcomes), outputs, NULL), "
                     "iif(?4 AND length(outcomes), ids, NULL) "
                     "FROM blocks JOIN block_records USING (key) LEFT JOIN block_outcomes USING (key) "
                     "WHERE " IN_WINDOW " AND blocks.key > ?5 ORDER BY blocks.key LIMIT ?6",
                     SQL_VALUES(WINDOW_VALUES(version, r->request.window), sql_integer(r->request.with_keys),
                                sql_integer(r->last_key), sql_integer(BLOCKS_PER_READ)),
                     take_block, r));
    } while (r->blocks_read == BLOCKS_PER_READ);
    return OK;
}

typedef struct {
    buffer *keys; /* ascending, as doubles */
    dictionary *labels;
    arena *keep;
} label_reader;

static status take_label(ctx *cx, sqlite3_stmt *row, void *argument) {
    const label_reader *r = argument;
    double key = (double)sqlite3_column_int64(row, 0);
    buffer_add(r->keys, &key, sizeof key);
    return dictionary_add(cx, r->labels, r->keep, span_of(sql_column_text(row, 1)), &(uint32_t){0});
}

/* Changes the values from labels' keys to their places in `labels`. */
static status read_labels(ctx *cx, database *db, int64_t version, arena *keep, stored_pairs *p) {
    BUFFER(keys, cx);
    TRY(sql_read(cx, db, "SELECT key, label FROM labels WHERE version = ? ORDER BY key",
                 SQL_VALUES(sql_integer(version)), take_label, &(label_reader){&keys, &p->labels, keep}));
    TRY(buffer_status(cx, &keys));
    if (!p->labels.count) /* the version was deleted meanwhile */
        p->count = 0;
    bool sound = true;
    for (size_t i = 0; i < p->count; i++) {
        size_t place = count_below((const double *)keys.data, p->labels.count, p->values[i]);
        sound &= place < p->labels.count;
        p->values[i] = (double)place;
    }
    return require_sound_block(cx, sound);
}

status outcome_records_read(ctx *cx, database *db, const version_info *info, size_t width,
                            pairs_request request, arena *keep, stored_pairs *out) {
    *out = (stored_pairs){0};
    int64_t version = 0, dropped = 0;
    pair_reader reader = {request, width, .out = out};
    TRY(sql_read(cx, db, FIND_LOGGED_VERSION, IDENTITY_OF(info), sql_take_integer, &version));
    TRY(sql_read(cx, db, "SELECT sum(count) FROM drops WHERE " IN_WINDOW,
                 SQL_VALUES(WINDOW_VALUES(version, request.window)), sql_take_integer, &dropped));
    out->dropped = (size_t)dropped;
    TRY(make_room(cx, db, version, keep, &reader));
    TRY(read_blocks(cx, db, version, &reader));
    return width > 1 ? read_labels(cx, db, version, keep, out) : OK;
}
