/* When a database's log is folded into it. */
#include "core/store/sql.h"

/* SQLite's own default; and a last resort, for a database that Litestream has left. */
enum { CHECKPOINT_PAGES = 1000 };
static const size_t LAST_RESORT_WAL = GIB;

static void outlast_read(database *db) {
    FAIR_LOCK(&db->reader_lock);
}

/* A read that began before the commit keeps the checkpoint from finishing, and one that began during the
 * checkpoint keeps the log from starting over. Reads that never pause would so let it grow without end. */
static void checkpoint(database *db) {
    outlast_read(db);
    sqlite3_wal_checkpoint(db->writer, "main");
    outlast_read(db);
}

void checkpoint_if_due(database *db, int pages) {
    if (db->writer && pages >= CHECKPOINT_PAGES &&
        (!litestream_is_attached(db) || (size_t)pages * db->page_size >= LAST_RESORT_WAL))
        checkpoint(db);
}

static int after_commit(void *db, sqlite3 *writer, const char *schema, int pages) {
    if (!bulk_puts_off_checkpoint(db, pages))
        checkpoint_if_due(db, pages);
    return SQLITE_OK;
}

void checkpoints_start(database *db) {
    sqlite3_wal_hook(db->writer, after_commit, db);
}

void store_empty_log(database *db) {
    if (!db)
        return;
    FAIR_LOCK(&db->writer_lock);
    if (!db->writer || litestream_is_attached(db))
        return;
    checkpoint(db);
    FAIR_LOCK(&db->reader_lock);
    sqlite3_busy_timeout(db->writer, 0); /* another program's read, such as a backup, is not waited for */
    if (sqlite3_wal_checkpoint_v2(db->writer, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) == SQLITE_OK)
        db->log_pages = 0;
    sqlite3_busy_timeout(db->writer, BUSY_TIMEOUT_MS);
}
