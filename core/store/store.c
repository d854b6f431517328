#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/log.h"
#include "core/store/database.h"

enum { CATALOG_PAGE = 8192, DATASETS_PAGE = 65536, PREDICTIONS_PAGE = 8192 };

static status folder_failure(ctx *cx, const char *folder) {
    return fail(cx, E_STORAGE, "Cannot keep data in %s: %s. Choose another folder.", folder,
                strerrordesc_np(errno));
}

status store_lock_folder(ctx *cx, const char *folder, int *lock) {
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return folder_failure(cx, folder);
        *slash = '/';
    }
    if ((*lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return folder_failure(cx, folder);
    if (flock(*lock, LOCK_EX | LOCK_NB) == 0)
        return OK;
    if (errno != EWOULDBLOCK)
        return folder_failure(cx, folder);
    return fail(cx, E_CONFLICT,
                "Another fitd is using the data folder %s. Stop it, or choose another with --data.", folder);
}

static status create_database(ctx *cx, const char *folder, const char *name, size_t page_size,
                              database **out) {
    database *db = *out = calloc(1, sizeof *db);
    if (!db)
        return fail(cx, E_MEMORY, "There is no memory to open %s.", name);
    db->writer_lock = db->reader_lock = (fair_lock)FAIR_LOCK_INITIALIZER;
    db->page_size = page_size;
    text_format(db->path, sizeof db->path, "%s/%s", folder, name);
    return OK;
}

static void close_database(database *db) {
    if (db)
        database_disconnect(db);
    free(db);
}

/* Changes nothing that the database holds. It may have to undo a half-finished write, though, which
 * a read-only connection cannot do. */
static status read_version_with_locks(ctx *cx, const database *db, int64_t *version) {
    CLEANUP(sql_disconnect) sqlite3 *connection = NULL;
    TRY(sql_connect(cx, db->path, SQLITE_OPEN_READWRITE, &connection));
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return sql_query(cx, connection, "PRAGMA user_version", NULL, sql_take_integer, version);
}

static status read_version(ctx *cx, database *db, int64_t *version) {
    *version = 0;
    if (access(db->path, F_OK) != 0)
        return OK;
    status read = read_version_with_locks(cx, db, version);
    if (read != OK) {
        read = sql_read(cx, db, "PRAGMA user_version", NULL, sql_take_integer, version);
        database_disconnect(db);
    }
    if (read != OK)
        return fail(cx, E_STORAGE, "Cannot read %s. %s", db->path, cx->error.message);
    if (*version > migrations_latest())
        return fail(cx, E_CONFLICT,
                    "%s was written by a newer fitd (schema %ld; this one knows up to %ld). Upgrade fitd.",
                    db->path, *version, migrations_latest());
    return OK;
}

/* A database that needs no migration can still be read when the disk takes no writes. */
static status open_database(ctx *cx, database *db, const char *name, int64_t version) {
    status connected = WITH_RESERVE(db, database_connect(cx, db, version == 0));
    if (connected == OK || version < migrations_latest())
        return connected == OK ? migrations_apply(cx, db, name, version) : connected;
    log_line(LOG_WARNING, "%s can only be read for now. %s", db->path, cx->error.message);
    return OK;
}

static status open_writer(ctx *cx, const char *folder, store *s) {
    int64_t catalog_version, datasets_version, predictions_version;
    TRY(store_lock_folder(cx, folder, &s->folder_lock));
    TRY(create_database(cx, folder, "catalog.db", CATALOG_PAGE, &s->catalog));
    TRY(create_database(cx, folder, "datasets.db", DATASETS_PAGE, &s->datasets));
    TRY(create_database(cx, folder, "predictions.db", PREDICTIONS_PAGE, &s->predictions));
    TRY(read_version(cx, s->catalog, &catalog_version));
    TRY(read_version(cx, s->datasets, &datasets_version));
    TRY(read_version(cx, s->predictions, &predictions_version));
    TRY(reserve_create(cx, folder, s, &s->reserve));
    s->catalog->reserve = s->datasets->reserve = s->predictions->reserve = s->reserve;
    TRY(open_database(cx, s->catalog, "catalog", catalog_version));
    TRY(open_database(cx, s->datasets, "datasets", datasets_version));
    return open_database(cx, s->predictions, "predictions", predictions_version);
}

static status open_replica(ctx *cx, const char *folder, store *s) {
    TRY(create_database(cx, folder, "catalog.db", CATALOG_PAGE, &s->catalog));
    s->catalog->replica_schema = migrations_latest();
    return OK;
}

static status open_in_memory(ctx *cx, store *s) {
    TRY(create_database(cx, "file:", "catalog?vfs=memdb", CATALOG_PAGE, &s->catalog));
    s->catalog->open_flags = SQLITE_OPEN_URI;
    return open_database(cx, s->catalog, "catalog", 0);
}

status store_open(ctx *cx, const char *folder, store_role role, store *out) {
    *out = (store){.folder_lock = -1};
    status result = role == STORE_WRITER    ? open_writer(cx, folder, out)
                    : role == STORE_REPLICA ? open_replica(cx, folder, out)
                                            : open_in_memory(cx, out);
    if (result != OK)
        store_close(out);
    return result;
}

void store_close(store *s) {
    close_database(s->predictions);
    close_database(s->datasets);
    close_database(s->catalog);
    free(s->reserve);
    if (s->folder_lock >= 0)
        close(s->folder_lock);
    *s = (store){.folder_lock = -1};
}

void store_limit_caches(size_t bytes) {
    sqlite3_soft_heap_limit64((sqlite3_int64)bytes);
}
