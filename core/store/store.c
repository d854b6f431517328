#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/store/sql.h"

typedef struct {
    const char *name;
    int page_size;
    char path[PATH_MAX];
    int64_t version;
} database_file;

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

/* Changes nothing that the database holds. It may have to undo a half-finished write, though, which
 * a read-only connection cannot do. */
static status read_version(ctx *cx, database_file *file) {
    if (access(file->path, F_OK) != 0)
        return OK;
    CLEANUP(sql_disconnect) sqlite3 *connection = NULL;
    TRY(sql_connect(cx, file->path, SQLITE_OPEN_READWRITE, &connection));
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (sql_query(cx, connection, "PRAGMA user_version", NULL, sql_take_integer, &file->version) != OK)
        return fail(cx, E_STORAGE, "Cannot read %s: %s.", file->path, sqlite3_errmsg(connection));
    if (file->version > migrations_latest())
        return fail(cx, E_CONFLICT,
                    "%s was written by a newer fitd (schema %ld; this one knows up to %ld). Upgrade fitd.",
                    file->path, file->version, migrations_latest());
    return OK;
}

static status create_database(ctx *cx, database **out) {
    database *db = *out = calloc(1, sizeof *db);
    if (!db)
        return fail_out_of_memory(cx, sizeof *db);
    pthread_mutex_init(&db->writer_lock, NULL);
    pthread_mutex_init(&db->reader_lock, NULL);
    return OK;
}

static status open_database(ctx *cx, const database_file *file, int flags, database **out) {
    TRY(create_database(cx, out));
    database *db = *out;
    db->page_size = (size_t)file->page_size;
    TRY(sql_connect(cx, file->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | flags, &db->writer));
    /* These two count only in a new file, and only before it is switched to WAL. */
    char layout[96];
    text_format(layout, sizeof layout, "PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL",
                file->page_size);
    if (file->version == 0)
        TRY(sql_script(cx, db->writer, layout));
    TRY(sql_script(cx, db->writer,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                   "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 67108864"));
    litestream_share_checkpoints(db);
    TRY(migrations_apply(cx, db, file->name, file->version));
    return sql_connect(cx, file->path, SQLITE_OPEN_READONLY | flags, &db->reader);
}

static void close_database(database *db) {
    if (!db)
        return;
    sqlite3_close(db->reader);
    sqlite3_close(db->writer); /* last, so that it folds the WAL back in */
    free(db);
}

static status open_writer(ctx *cx, const char *folder, store *s) {
    TRY(store_lock_folder(cx, folder, &s->folder_lock));
    database_file files[] = {{"catalog", 8192}, {"datasets", 65536}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        text_format(files[i].path, sizeof files[i].path, "%s/%s.db", folder, files[i].name);
        TRY(read_version(cx, &files[i]));
    }
    TRY(open_database(cx, &files[0], 0, &s->catalog));
    return open_database(cx, &files[1], 0, &s->datasets);
}

static status open_replica(ctx *cx, const char *folder, store *s) {
    TRY(create_database(cx, &s->catalog));
    text_format(s->catalog->followed, sizeof s->catalog->followed, "%s/catalog.db", folder);
    return OK;
}

static status open_in_memory(ctx *cx, store *s) {
    return open_database(cx, &(database_file){"catalog", 8192, "file:/catalog?vfs=memdb"}, SQLITE_OPEN_URI,
                         &s->catalog);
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
    close_database(s->datasets);
    close_database(s->catalog);
    if (s->folder_lock >= 0)
        close(s->folder_lock);
    *s = (store){.folder_lock = -1};
}
