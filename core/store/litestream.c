#include "core/store/litestream.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "core/store/sql.h"

bool litestream_is_attached(database *db) {
    return sqlite3_table_column_metadata(db->writer, "main", "_litestream_seq", NULL, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

int64_t heartbeat_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

status heartbeat_write(ctx *cx, database *catalog) {
    int64_t attached = 0;
    TRY(sql_read(cx, catalog, "SELECT 1 FROM sqlite_schema WHERE name = '_litestream_seq'", NULL,
                 sql_take_integer, &attached));
    if (!attached)
        return OK;
    TRY_TRANSACTION(t, cx, catalog, DEFERRED);
    TRY(sql_write(cx, &t, "UPDATE heartbeat SET at_ms = ?", SQL_VALUES(sql_integer(heartbeat_clock()))));
    /* This rewrites the first page, which is what makes a fresh copy safe to open. */
    TRY(migrations_mark(cx, &t, migrations_latest()));
    return transaction_commit(cx, &t);
}

static status take_heartbeat(ctx *cx, sqlite3_stmt *row, void *out) {
    *(heartbeat *)out = (heartbeat){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    return OK;
}

status heartbeat_read(ctx *cx, database *catalog, heartbeat *out) {
    *out = (heartbeat){0};
    return sql_read(cx, catalog, "SELECT at_ms, changes FROM heartbeat", NULL, take_heartbeat, out);
}

/* A fresh copy has a WAL header, and a reader that opened it then would stay stale for good. Closing
 * a descriptor drops the process's locks on the file, so no connection may be open meanwhile. */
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

status litestream_open_copy(ctx *cx, const char *path, sqlite3 **out) {
    if (!is_followed(path))
        return fail(cx, E_BUSY,
                    "This replica has no copy of the catalog yet. `litestream restore -f` must follow the "
                    "writer's catalog.db into its data folder.");
    TRY(sql_connect(cx, path, SQLITE_OPEN_READONLY, out));
    int64_t version = 0;
    TRY(sql_query(cx, *out, "PRAGMA user_version", NULL, sql_take_integer, &version));
    if (version != migrations_latest())
        return fail(
            cx, E_BUSY,
            "The writer's catalog has schema %ld, and this replica reads %ld. Run the same fitd on both.",
            version, migrations_latest());
    return OK;
}
