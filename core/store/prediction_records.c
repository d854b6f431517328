/* Adding records to the prediction log. */
#include "core/store/prediction_blocks.h"

/* A model with many classes has fewer records to a block, so that blocks stay cheap to write again. */
enum { BLOCK_OUTPUTS = 4096, FEWEST_RECORDS = 16 };

/* A block is deleted whole, so this bounds how long a record stays on disk after it has expired. */
static const int64_t BLOCK_SPAN_MS = 3600 * 1000L;

/* The block that a version's records are being added to. */
typedef struct {
    int64_t version, key; /* the key is 0 until the block is stored */
    int64_t first_ms, last_ms;
    size_t count, capacity;
    uint64_t filter[FILTER_WORDS];
    buffer times, outputs, ids;
} open_block;

static void free_block(open_block *b) {
    buffer_free(&b->times);
    buffer_free(&b->outputs);
    buffer_free(&b->ids);
}

static void empty_block(open_block *b) {
    b->key = 0;
    b->count = b->times.size = b->outputs.size = b->ids.size = 0;
    memset(b->filter, 0, sizeof b->filter);
}

static status find_or_add_version(ctx *cx, transaction *t, const version_info *info, int64_t *key,
                                  bool *added) {
    *key = 0;
    TRY(sql_query(cx, t->db->writer, FIND_LOGGED_VERSION, IDENTITY_OF(info), sql_take_integer, key));
    if (*key)
        return OK;
    *added = true;
    return sql_query(cx, t->db->writer,
                     "INSERT INTO logged_versions (name, id, created_at) VALUES (?, ?, ?) RETURNING key",
                     IDENTITY_OF(info), sql_take_integer, key);
}

static status take_block(ctx *cx, sqlite3_stmt *row, void *argument) {
    open_block *b = argument;
    b->key = sqlite3_column_int64(row, 0);
    b->first_ms = sqlite3_column_int64(row, 1);
    b->last_ms = sqlite3_column_int64(row, 2);
    b->count = (size_t)sqlite3_column_int64(row, 3);
    span filter = sql_column_blob(row, 4);
    TRY(require_sound_block(cx, filter.size == sizeof b->filter));
    copy_bytes(b->filter, filter.data, filter.size);
    buffer *fields[] = {&b->times, &b->outputs, &b->ids};
    for (int i = 0; i < (int)COUNT_OF(fields); i++) {
        span bytes = sql_column_blob(row, 5 + i);
        buffer_add(fields[i], bytes.data, bytes.size);
    }
    return OK;
}

/* Goes on with the version's newest block, if that has room. */
static status reopen_block(ctx *cx, transaction *t, const prediction_batch *batch, open_block *b,
                           bool *met_new_version) {
    b->capacity = clamp_size(BLOCK_OUTPUTS / batch->width, FEWEST_RECORDS, BLOCK_RECORDS);
    TRY(find_or_add_version(cx, t, &batch->version, &b->version, met_new_version));
    return sql_query(cx, t->db->writer,
                     "SELECT key, first_ms, last_ms, count, filter, times, outputs, ids "
                     "FROM blocks JOIN block_records USING (key) "
                     "WHERE key = (SELECT max(key) FROM blocks WHERE version = ?) AND count < ?",
                     SQL_VALUES(sql_integer(b->version), sql_integer((int64_t)b->capacity)), take_block, b);
}

static status close_block(ctx *cx, transaction *t, open_block *b) {
    if (!b->count)
        return OK;
    TRY(buffer_status(cx, &b->times));
    TRY(buffer_status(cx, &b->outputs));
    TRY(buffer_status(cx, &b->ids));
    TRY(sql_write(cx, t,
                  "INSERT INTO blocks VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6) "
                  "ON CONFLICT DO UPDATE SET first_ms = ?3, last_ms = ?4, count = ?5, filter = ?6",
                  SQL_VALUES(sql_integer(b->key), sql_integer(b->version), sql_integer(b->first_ms),
                             sql_integer(b->last_ms), sql_integer((int64_t)b->count),
                             sql_blob((span){(const char *)b->filter, sizeof b->filter}))));
    TRY(sql_write(cx, t, "INSERT OR REPLACE INTO block_records VALUES (?, ?, ?, ?)",
                  SQL_VALUES(sql_integer(b->key ? b->key : sqlite3_last_insert_rowid(t->db->writer)),
                             sql_blob(buffer_span(&b->times)), sql_blob(buffer_span(&b->outputs)),
                             sql_blob(buffer_span(&b->ids)))));
    empty_block(b);
    return OK;
}

static void add_record(open_block *b, const prediction_batch *batch, size_t i, span id) {
    b->first_ms = b->count ? MIN(b->first_ms, batch->at_ms) : batch->at_ms;
    b->last_ms = b->count ? MAX(b->last_ms, batch->at_ms) : batch->at_ms;
    b->count++;
    uint64_t hash = id_hash(id);
    b->filter[filter_word(hash)] |= filter_bits(hash);
    buffer_add(&b->times, &batch->at_ms, sizeof batch->at_ms);
    buffer_add(&b->outputs, batch->outputs + i * batch->width, batch->width * sizeof(double));
    buffer_add(&b->ids, id.data, id.size + 1);
}

static status add_batch(ctx *cx, transaction *t, const prediction_batch *batch, open_block *b) {
    if (MAX(b->last_ms, batch->at_ms) - MIN(b->first_ms, batch->at_ms) > BLOCK_SPAN_MS)
        TRY(close_block(cx, t, b));
    span ids = batch->ids;
    for (size_t i = 0; i < batch->count; i++) {
        add_record(b, batch, i, ids_take(&ids));
        if (b->count >= b->capacity)
            TRY(close_block(cx, t, b));
    }
    return OK;
}

status prediction_records_add(ctx *cx, transaction *t, const prediction_batch *const *batches, size_t count,
                              bool *met_new_version) {
    buffer empty = {.budget = cx->budget};
    CLEANUP(free_block) open_block block = {.times = empty, .outputs = empty, .ids = empty};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !version_is_same(&batches[i]->version, &batches[i - 1]->version)) {
            TRY(close_block(cx, t, &block));
            TRY(reopen_block(cx, t, batches[i], &block, met_new_version));
        }
        TRY(add_batch(cx, t, batches[i], &block));
    }
    return close_block(cx, t, &block);
}

status prediction_records_add_drop(ctx *cx, transaction *t, const dropped_records *drop,
                                   bool *met_new_version) {
    int64_t version;
    TRY(find_or_add_version(cx, t, &drop->version, &version, met_new_version));
    return sql_write(cx, t, "INSERT INTO drops VALUES (?, ?, ?, ?)",
                     SQL_VALUES(sql_integer(version), sql_integer(drop->first_ms), sql_integer(drop->last_ms),
                                sql_integer((int64_t)drop->count)));
}

static status append_version(ctx *cx, sqlite3_stmt *row, void *list) {
    version_info info = {.key = sqlite3_column_int64(row, 0)};
    text_format(info.name, sizeof info.name, "%s", sql_column_text(row, 1));
    text_format(info.id, sizeof info.id, "%s", sql_column_text(row, 2));
    text_format(info.created_at, sizeof info.created_at, "%s", sql_column_text(row, 3));
    buffer_add(list, &info, sizeof info);
    return OK;
}

status prediction_records_versions(ctx *cx, database *db, const char *name, arena *keep, version_info **out,
                                   size_t *count) {
    BUFFER(list, cx);
    TRY(sql_read(cx, db,
                 name ? "SELECT key, name, id, created_at FROM logged_versions WHERE name = ?"
                      : "SELECT key, name, id, created_at FROM logged_versions",
                 name ? SQL_VALUES(sql_text(name)) : NULL, append_version, &list));
    *count = list.size / sizeof **out;
    void *items;
    TRY(buffer_keep(cx, &list, keep, &items));
    *out = items;
    return OK;
}
