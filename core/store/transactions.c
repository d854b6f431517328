#include <errno.h>

#include "core/base/clock.h"
#include "core/store/database.h"

status transaction_begin(ctx *cx, database *db, durability wanted, transaction *out) {
    TRY(reserve_require(cx, db->reserve));
    fair_acquire(&db->writer_lock);
    *out = (transaction){db, cx};
    TRY(database_require_writer(cx, db));
    if (!sqlite3_get_autocommit(db->writer)) /* the last rollback found no memory */
        TRY(sql_script(cx, db->writer, "ROLLBACK"));
    if (db->durability != wanted)
        TRY(sql_script(cx, db->writer,
                       wanted == DURABLE ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
    db->durability = wanted;
    checkpoints_wait_for_litestream(db);
    TRY(sql_write(cx, out, "BEGIN IMMEDIATE", NULL));
    return litestream_pin(cx, db);
}

status transaction_commit(ctx *cx, transaction *t) {
    status result = database_allocate_pages(cx, t->db);
    if (result == OK && (result = sql_write(cx, t, "COMMIT", NULL)) == OK)
        t->cx = NULL;
    transaction_end(t);
    return result;
}

void transaction_end(transaction *t) {
    database *db = t->db;
    if (!db)
        return;
    if (db->writer && !sqlite3_get_autocommit(db->writer))
        sqlite3_exec(db->writer, "ROLLBACK", NULL, NULL, NULL);
    db->litestream.written_at = clock_seconds();
    if (t->cx) {
        db->allocated_pages = 0;
        if (t->cx->error.code == E_DISK_FULL)
            reserve_recheck(db->reserve);
    }
    fair_release(&db->writer_lock);
    t->db = NULL;
}

/* Syncing the WAL is enough: commits that have left it were synced by the checkpoint that moved them. */
status store_sync(ctx *cx, database *db) {
    FAIR_LOCK(&db->writer_lock);
    TRY(database_require_writer(cx, db));
    sqlite3_file *wal = NULL;
    errno = 0;
    TRY(sql_check(cx, db->writer,
                  sqlite3_file_control(db->writer, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal)));
    return sql_check(cx, db->writer, wal->pMethods->xSync(wal, SQLITE_SYNC_NORMAL));
}
