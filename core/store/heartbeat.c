#include "core/store/heartbeat.h"

#include <time.h>

#include "core/store/database.h"

int64_t heartbeat_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static status find_litestream(ctx *cx, database *db, bool *attached) {
    FAIR_LOCK(&db->writer_lock);
    if (!db->writer && database_require_writer(cx, db) != OK)
        return OK; /* a disk that takes no writes has been reported already */
    TRY(litestream_find_table(cx, db));
    *attached = litestream_is_attached(db);
    return OK;
}

status heartbeat_write(ctx *cx, database *catalog) {
    bool attached = false;
    TRY(find_litestream(cx, catalog, &attached));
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
