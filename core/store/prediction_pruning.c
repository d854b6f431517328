/* Deleting from the prediction log. It goes a few blocks to a transaction, so that new records wait little,
 * and so that each step fits in the disk's reserve. */
#include "core/store/prediction_blocks.h"

#define BLOCKS_AT_ONCE "32"

typedef struct {
    size_t blocks, records;
} deleted_blocks;

static status count_deleted(ctx *cx, sqlite3_stmt *row, void *argument) {
    deleted_blocks *deleted = argument;
    deleted->blocks++;
    deleted->records += (size_t)sqlite3_column_int64(row, 0);
    return OK;
}

static status delete_once(ctx *cx, database *db, const char *sql, int64_t value, deleted_blocks *out) {
    *out = (deleted_blocks){0};
    TRY_TRANSACTION(t, cx, db, DEFERRED);
    TRY(sql_query(cx, db->writer, sql, SQL_VALUES(sql_integer(value)), count_deleted, out));
    return transaction_commit(cx, &t);
}

/* `sql` takes one value, and may return the counts of the blocks that it deletes. It is run until it returns
 * none. */
static status delete_all(ctx *cx, database *db, const char *sql, int64_t value) {
    deleted_blocks deleted;
    do
        TRY(WITH_RESERVE(db, delete_once(cx, db, sql, value, &deleted)));
    while (deleted.blocks);
    return OK;
}

static status shrink(ctx *cx, database *db) {
    return versions_shrink(cx, &(version_store){.db = db});
}

status prediction_records_delete(ctx *cx, database *db, const version_info *logged) {
    TRY(delete_all(cx, db,
                   "DELETE FROM blocks WHERE key IN (SELECT key FROM blocks WHERE version = ? "
                   "LIMIT " BLOCKS_AT_ONCE ") RETURNING count",
                   logged->key));
    TRY(delete_all(cx, db, "DELETE FROM logged_versions WHERE key = ?", logged->key));
    TRY(shrink(cx, db));
    store_truncate_wal(db);
    return OK;
}

static status expire(ctx *cx, database *db, int64_t oldest_ms) {
    int64_t due = 0;
    TRY(sql_read(cx, db,
                 "SELECT EXISTS (SELECT 1 FROM blocks WHERE last_ms < ?1) "
                 "OR EXISTS (SELECT 1 FROM drops WHERE last_ms < ?1)",
                 SQL_VALUES(sql_integer(oldest_ms)), sql_take_integer, &due));
    if (!due)
        return OK;
    TRY(delete_all(cx, db,
                   "DELETE FROM blocks WHERE key IN (SELECT key FROM blocks WHERE last_ms < ? "
                   "LIMIT " BLOCKS_AT_ONCE ") RETURNING count",
                   oldest_ms));
    TRY(delete_all(cx, db, "DELETE FROM drops WHERE last_ms < ?", oldest_ms));
    return shrink(cx, db);
}

static status bytes_in_use(ctx *cx, database *db, size_t *out) {
    int64_t pages = 0, free_pages = 0;
    TRY(sql_read(cx, db, "PRAGMA page_count", NULL, sql_take_integer, &pages));
    TRY(sql_read(cx, db, "PRAGMA freelist_count", NULL, sql_take_integer, &free_pages));
    *out = (size_t)MAX(pages - free_pages, 0) * db->page_size;
    return OK;
}

status prediction_records_trim(ctx *cx, database *db, int64_t oldest_ms, size_t most_bytes, size_t *evicted) {
    enum { LARGE_BLOCK_BYTES = 512 * 1024, MOST_BLOCKS = 32 };
    static const char evict[] =
        "DELETE FROM blocks WHERE key IN (SELECT key FROM blocks ORDER BY last_ms LIMIT ?) RETURNING count";
    TRY(expire(cx, db, oldest_ms));
    size_t used;
    TRY(bytes_in_use(cx, db, &used));
    if (used <= most_bytes)
        return OK;
    for (deleted_blocks deleted = {1}; deleted.blocks && used > most_bytes;) {
        size_t blocks = clamp_size((used - most_bytes) / LARGE_BLOCK_BYTES, 1, MOST_BLOCKS);
        TRY(WITH_RESERVE(db, delete_once(cx, db, evict, (int64_t)blocks, &deleted)));
        *evicted += deleted.records;
        TRY(bytes_in_use(cx, db, &used));
    }
    return shrink(cx, db);
}
