/* Keeps it possible to delete things when the disk is full. Deleting needs free space too, since every change
 * is first written to the WAL. Two measures provide it:
 * - A commit first allocates the pages that it adds to the database file, so that the WAL can always be
 * checkpointed and truncated.
 * - The file "reserve" holds a little space, which is given up for the moment to a change that frees more. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/store/database.h"

static const size_t RESERVE_BYTES = 4 * MIB;

/* The reserve takes at most an eighth of the disk, a sixteenth of itself at a time. A database file grows by
 * GROWTH_STEP bytes, so that most small commits need no system call for it. */
enum { SHARE_OF_A_SMALL_DISK = 8, FILL_STEPS = 16, GROWTH_STEP = 128 * 1024 };

struct disk_reserve {
    pthread_mutex_t lock; /* recursive: its holder begins transactions */
    atomic_bool
        whole; /* the file had its full size when last checked, and no write has found the disk full since */
    bool lent;
    off_t size;
    const store *store;
    char path[PATH_MAX];
};

status reserve_create(ctx *cx, const char *folder, const store *s, disk_reserve **out) {
    disk_reserve *r = *out = calloc(1, sizeof *r);
    if (!r)
        return fail_out_of_memory(cx, sizeof *r);
    struct statvfs disk;
    size_t total = statvfs(folder, &disk) == 0 && disk.f_blocks ? disk.f_blocks * disk.f_frsize : SIZE_MAX;
    r->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    r->size = (off_t)MIN(RESERVE_BYTES, total / SHARE_OF_A_SMALL_DISK);
    r->store = s;
    text_format(r->path, sizeof r->path, "%s/reserve", folder);
    return OK;
}

/* Grows the file to its full size, or as far as the disk allows. Returns an errno. */
static int fill(disk_reserve *r) {
    int file = open(r->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), error = 0;
    if (file < 0)
        return errno;
    for (off_t step = 0, size = r->size / FILL_STEPS; step < FILL_STEPS && !error; step++)
        error = posix_fallocate(file, step * size, size);
    close(file);
    atomic_store(&r->whole, !error || error == EFBIG); /* EFBIG is a limit on file size, not a full disk */
    return error;
}

static void truncate_wals(const disk_reserve *r) {
    store_truncate_wal(r->store->catalog);
    store_truncate_wal(r->store->datasets);
    store_truncate_wal(r->store->predictions);
}

status reserve_require(ctx *cx, disk_reserve *r) {
    if (!r || atomic_load(&r->whole))
        return OK;
    LOCK(&r->lock);
    if (r->lent || atomic_load(&r->whole))
        return OK;
    truncate_wals(r);
    int error = fill(r);
    return error == ENOSPC || error == EDQUOT ? fail_disk_full(cx) : OK;
}

void reserve_recheck(disk_reserve *r) {
    if (r)
        atomic_store(&r->whole, false);
}

bool store_borrow_reserve(database *db) {
    disk_reserve *r = db->reserve;
    if (!r)
        return false;
    pthread_mutex_lock(&r->lock);
    r->lent = true;
    reserve_recheck(r);
    truncate_wals(r);
    unlink(r->path);
    return true;
}

void store_return_reserve(database *db) {
    disk_reserve *r = db->reserve;
    truncate_wals(r);
    fill(r);
    r->lent = false;
    pthread_mutex_unlock(&r->lock);
}

/* SQLite's own size hint writes to every new block, which would send all the data to the disk once more. */
static status grow_file(ctx *cx, database *db, size_t size) {
    struct stat now;
    if (!db->file)
        db->file = fopen(db->path, "r+e");
    if (!db->file || fstat(fileno(db->file), &now) != 0)
        return sql_check(cx, db->writer, SQLITE_CANTOPEN);
    off_t lacking = (off_t)round_up(size, GROWTH_STEP) - now.st_size;
    while (lacking > 0 && (errno = posix_fallocate(fileno(db->file), now.st_size, lacking)))
        if (errno != EINTR)
            return sql_check(cx, db->writer, SQLITE_IOERR);
    return OK;
}

status database_allocate_pages(ctx *cx, database *db) {
    int64_t pages = 0;
    TRY(sql_query(cx, db->writer, "PRAGMA page_count", NULL, sql_take_integer, &pages));
    if (db->reserve && pages > db->allocated_pages)
        TRY(grow_file(cx, db, (size_t)pages * db->page_size));
    db->allocated_pages = pages;
    return OK;
}
