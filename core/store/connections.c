/* Opening a database: for writing where the disk allows, and else frozen, for reading, until it does. */
#include <errno.h>
#include <unistd.h>

#include "core/base/memory/buffer.h"
#include "core/store/sql.h"

static status check_writable(ctx *cx, const database *db) {
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s", (int)(strrchr(db->path, '/') - db->path + 1), db->path);
    if (access(folder, W_OK) == 0 && (access(db->path, W_OK) == 0 || errno == ENOENT))
        return OK;
    return fail(cx, E_STORAGE, "The data folder is read-only (%s), so nothing was stored. Make it writable.",
                strerrordesc_np(errno));
}

static status connect_both(ctx *cx, database *db, bool is_new) {
    if (!db->open_flags)
        TRY(check_writable(cx, db));
    TRY(sql_connect(cx, db->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | db->open_flags, &db->writer));
    /* These two count only in a new file, and only before it is switched to WAL. */
    char layout[96];
    text_format(layout, sizeof layout, "PRAGMA page_size = %zu; PRAGMA auto_vacuum = INCREMENTAL",
                db->page_size);
    if (is_new)
        TRY(sql_script(cx, db->writer, layout));
    TRY(sql_script(cx, db->writer,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                   "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 67108864;"
                   "SELECT count(*) FROM sqlite_schema"));
    db->durability = DURABLE;
    checkpoints_start(db);
    return sql_connect(cx, db->path, SQLITE_OPEN_READONLY | db->open_flags, &db->reader);
}

void database_disconnect(database *db) {
    sql_disconnect(&db->reader);
    sql_disconnect(&db->writer); /* last, so that it folds the WAL back in */
    if (db->file)
        fclose(db->file);
    db->file = NULL;
}

status database_connect(ctx *cx, database *db, bool is_new) {
    status result = connect_both(cx, db, is_new);
    if (result != OK)
        database_disconnect(db);
    return result;
}

/* SQLite's locks need a file of shared memory. The folder's lock keeps other writers away, so they can be
 * done without: by indexing the log in private memory or, where there is no log, by declaring it immutable.
 */
static status connect_frozen(ctx *cx, database *db) {
    char log[PATH_MAX + 8];
    text_format(log, sizeof log, "%s-wal", db->path);
    BUFFER(uri, cx);
    buffer_text(&uri, "file:");
    for (const char *at = db->path; *at; at++)
        buffer_format(&uri, "%%%02x", (unsigned char)*at);
    buffer_text(&uri, access(log, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
    TRY(buffer_status(cx, &uri));
    TRY(sql_connect(cx, buffer_string(&uri), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &db->reader));
    sqlite3_db_config(db->reader, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sql_script(cx, db->reader, "PRAGMA locking_mode = EXCLUSIVE");
}

status database_freeze(ctx *cx, database *db) {
    status result = connect_frozen(cx, db);
    if (result != OK)
        database_disconnect(db);
    return result;
}

status database_thaw(ctx *cx, database *db) {
    TRY(check_writable(cx, db));
    FAIR_LOCK(&db->reader_lock);
    database_disconnect(db); /* first: closing the frozen connection would drop the new ones' locks */
    return database_connect(cx, db, false); /* failing that, the next read freezes it again */
}
