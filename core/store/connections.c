/* Connecting to a database. It is opened for writing if the disk allows, and otherwise for reading only,
 * until a later write finds that the disk has recovered. A replica connects anew for each read. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/base/memory/buffer.h"
#include "core/store/database.h"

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
    litestream_disconnect(db);
    sql_disconnect(&db->reader);
    sql_disconnect(&db->writer); /* last, so that it checkpoints the WAL */
    if (db->file)
        fclose(db->file);
    if (db->litestream.shared_memory)
        fclose(db->litestream.shared_memory);
    db->file = db->litestream.shared_memory = NULL;
}

status database_connect(ctx *cx, database *db, bool is_new) {
    status result = connect_both(cx, db, is_new);
    if (result != OK)
        database_disconnect(db);
    return result;
}

/* SQLite's locks need a shared-memory file, which a full or read-only disk cannot give. The folder's lock
 * already keeps other writers away, so SQLite is told to index the WAL in private memory or, if there is no
 * WAL, to treat the file as immutable. */
static status connect_without_locks(ctx *cx, database *db) {
    char wal[PATH_MAX + 8];
    text_format(wal, sizeof wal, "%s-wal", db->path);
    BUFFER(uri, cx);
    buffer_text(&uri, "file:");
    for (const char *at = db->path; *at; at++)
        buffer_format(&uri, "%%%02x", (unsigned char)*at);
    buffer_text(&uri, access(wal, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
    TRY(buffer_status(cx, &uri));
    TRY(sql_connect(cx, buffer_string(&uri), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, &db->reader));
    sqlite3_db_config(db->reader, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sql_script(cx, db->reader, "PRAGMA locking_mode = EXCLUSIVE");
}

static status connect_read_only(ctx *cx, database *db) {
    status result = connect_without_locks(cx, db);
    if (result != OK)
        database_disconnect(db);
    return result;
}

status database_require_writer(ctx *cx, database *db) {
    if (db->writer)
        return OK;
    TRY(check_writable(cx, db));
    FAIR_LOCK(&db->reader_lock);
    database_disconnect(db); /* first: closing the old connection would drop the new ones' locks */
    return database_connect(cx, db, false); /* failing that, the next read connects for reading only */
}

/* Whether `litestream restore -f` has applied a change to its copy yet. Until then the header says that the
 * file is in WAL mode, and a reader that opened it would never see a change. Closing a descriptor drops the
 * process's locks on the file, so no connection may be open meanwhile. */
static bool is_followed(const char *path) {
    enum { WRITE_VERSION_OFFSET = 18, ROLLBACK_JOURNAL = 1 };
    unsigned char version = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool followed = pread(file, &version, 1, WRITE_VERSION_OFFSET) == 1 && version == ROLLBACK_JOURNAL;
    close(file);
    return followed;
}

static status connect_replica(ctx *cx, const database *db, sqlite3 **out) {
    if (!is_followed(db->path))
        return fail(cx, E_BUSY,
                    "This replica has no copy of the catalog yet. `litestream restore -f` must follow the "
                    "writer's catalog.db into its data folder.");
    TRY(sql_connect(cx, db->path, SQLITE_OPEN_READONLY, out));
    int64_t version = 0;
    TRY(sql_query(cx, *out, "PRAGMA user_version", NULL, sql_take_integer, &version));
    if (version != db->replica_schema)
        return fail(
            cx, E_BUSY,
            "The writer's catalog has schema %ld, and this replica reads %ld. Run the same fitd on both.",
            version, db->replica_schema);
    return OK;
}

status sql_read(ctx *cx, database *db, const char *sql, const sql_value *values, sql_row_visitor visit,
                void *argument) {
    if (!db)
        return fail(cx, E_CONFLICT, "This fitd only serves models, and holds no datasets. Ask the writer.");
    FAIR_LOCK(&db->reader_lock);
    if (!db->replica_schema && !db->reader)
        TRY(connect_read_only(cx, db));
    if (!db->replica_schema)
        return sql_query(cx, db->reader, sql, values, visit, argument);
    /* A connection that stayed open would miss small writes to the copy, and would not see it replaced. */
    CLEANUP(sql_disconnect) sqlite3 *copy = NULL;
    TRY(connect_replica(cx, db, &copy));
    return sql_query(cx, copy, sql, values, visit, argument);
}
