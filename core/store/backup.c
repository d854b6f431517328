#include "core/store/backup.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "core/store/database.h"
#include "core/store/heartbeat.h"

typedef struct {
    const char *name;
    sqlite3 *source;
    char partial[PATH_MAX], whole[PATH_MAX];
} copy;

static void end_copy(copy *c) {
    sql_disconnect(&c->source);
    if (c->partial[0])
        unlink(c->partial);
}

/* The open read transaction keeps the database as it is now, whatever the daemon then writes. */
static status take_snapshot(ctx *cx, const char *folder, copy *c) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, c->name);
    if (access(path, R_OK) != 0)
        return fail(cx, E_NOT_FOUND, "Cannot read %s: %s. Name the data folder with --data.", path,
                    strerrordesc_np(errno));
    TRY(sql_connect(cx, path, SQLITE_OPEN_READONLY, &c->source));
    return sql_script(cx, c->source, "BEGIN; SELECT count(*) FROM sqlite_schema");
}

/* A folder from before there was a prediction log has none. */
static status take_snapshot_if_any(ctx *cx, const char *folder, copy *c) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", folder, c->name);
    return access(path, F_OK) == 0 ? take_snapshot(cx, folder, c) : OK;
}

static status write_partial(ctx *cx, const char *destination, copy *c) {
    text_format(c->whole, sizeof c->whole, "%s/%s", destination, c->name);
    if (access(c->whole, F_OK) == 0)
        return fail(cx, E_CONFLICT, "%s already exists. Back up into a new folder.", c->whole);
    text_format(c->partial, sizeof c->partial, "%s.partial", c->whole);
    unlink(c->partial);
    CLEANUP(sql_disconnect) sqlite3 *target = NULL;
    TRY(sql_connect(cx, c->partial, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &target));
    TRY(sql_script(cx, target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL"));
    sqlite3_backup *backup = sqlite3_backup_init(target, "main", c->source, "main");
    if (!backup)
        return sql_check(cx, target, sqlite3_errcode(target));
    int result = sqlite3_backup_step(backup, -1); /* all in one step, so that no write restarts it */
    sqlite3_backup_finish(backup);
    return sql_check(cx, target, result);
}

static void close_folder(const int *folder) {
    if (*folder >= 0)
        close(*folder);
}

status backup_folder(ctx *cx, const char *folder, const char *destination) {
    CLEANUP(close_folder) int lock = -1;
    CLEANUP(end_copy) copy catalog = {"catalog.db"};
    CLEANUP(end_copy) copy datasets = {"datasets.db"};
    CLEANUP(end_copy) copy predictions = {"predictions.db"};
    /* All before any is copied, so that the jobs in one find their tables in the other. */
    TRY(take_snapshot(cx, folder, &catalog));
    TRY(take_snapshot(cx, folder, &datasets));
    TRY(take_snapshot_if_any(cx, folder, &predictions));
    TRY(store_lock_folder(cx, destination, &lock));
    TRY(write_partial(cx, destination, &catalog));
    TRY(write_partial(cx, destination, &datasets));
    if (predictions.source)
        TRY(write_partial(cx, destination, &predictions));
    if ((predictions.source && rename(predictions.partial, predictions.whole) != 0) ||
        rename(datasets.partial, datasets.whole) != 0 || rename(catalog.partial, catalog.whole) != 0 ||
        fsync(lock) != 0)
        return fail(cx, E_STORAGE, "Cannot finish the backup in %s: %s.", destination,
                    strerrordesc_np(errno));
    return OK;
}

static status take_verdict(ctx *cx, sqlite3_stmt *row, void *unused) {
    const char *verdict = sql_column_text(row, 0);
    return text_equal(verdict, "ok") ? OK : fail(cx, E_STORAGE, "%.200s", verdict);
}

static status check_integrity(ctx *cx, const copy *c, const char *probe) {
    if (sql_query(cx, c->source, "PRAGMA integrity_check(1)", NULL, take_verdict, NULL) == OK &&
        sql_query(cx, c->source, probe, NULL, NULL, NULL) == OK)
        return OK;
    return fail(cx, E_STORAGE, "%s is damaged. %s", c->name, cx->error.message);
}

static status check_age(ctx *cx, const copy *catalog, double max_age) {
    int64_t at_ms = 0;
    TRY(sql_query(cx, catalog->source, "SELECT at_ms FROM heartbeat", NULL, sql_take_integer, &at_ms));
    double age = (double)(heartbeat_clock() - at_ms) / 1000;
    if (!at_ms || age <= max_age)
        return OK;
    return fail(cx, E_STORAGE,
                "This copy is %.0f seconds old, past --max-lag. Check the writer and Litestream.", age);
}

status backup_check(ctx *cx, const char *folder, double max_age) {
    CLEANUP(end_copy) copy catalog = {"catalog.db"};
    CLEANUP(end_copy) copy datasets = {"datasets.db"};
    TRY(take_snapshot(cx, folder, &catalog));
    TRY(take_snapshot(cx, folder, &datasets));
    CLEANUP(end_copy) copy predictions = {"predictions.db"};
    TRY(take_snapshot_if_any(cx, folder, &predictions));
    TRY(check_age(cx, &catalog, max_age));
    TRY(check_integrity(cx, &catalog, "SELECT count(*) FROM versions"));
    TRY(check_integrity(cx, &datasets, "SELECT count(*) FROM versions"));
    return predictions.source ? check_integrity(cx, &predictions, "SELECT count(*) FROM blocks") : OK;
}
