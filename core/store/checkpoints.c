/* When to checkpoint, that is, to copy the pages in the write-ahead log (WAL) into the database file.
 *
 * A checkpoint writes and syncs every page a second time. A commit is durable once it is in the WAL, so an
 * upload or a job need not wait for that: checkpoints are postponed while one is being written. */
#include <fcntl.h>
#include <unistd.h>

#include "core/store/database.h"

/* SQLite's own default, but for large pages, of which that many would leave a large upload in the WAL, and
 * the next to extend it. */
static int checkpoint_pages(const database *db) {
    return (int)MIN(1000, 16 * MIB / db->page_size);
}

/* A longer WAL makes large uploads faster, and takes more disk space. */
static const size_t LONGEST_POSTPONED_WAL = 256 * MIB;

/* Writes wait for Litestream each time that the WAL grows by this much. Less would save disk space, and make
 * them wait more often. */
static const size_t WAL_BETWEEN_PAUSES = 256 * MIB;

/* Smaller writes are left to the commit's own sync, which saves three system calls. */
static const size_t WORTH_WRITEBACK = 128 * KIB;

static void wait_for_current_read(database *db) {
    FAIR_LOCK(&db->reader_lock);
}

/* A read that began before the commit keeps the checkpoint from finishing, and one that began during the
 * checkpoint keeps the WAL from starting over. Without the two waits, constant reading would let it grow for
 * ever. */
static void checkpoint(database *db) {
    wait_for_current_read(db);
    sqlite3_wal_checkpoint(db->writer, "main");
    wait_for_current_read(db);
}

static void truncate_wal(database *db) {
    litestream_unpin(db);
    checkpoint(db);
    FAIR_LOCK(&db->reader_lock);
    sqlite3_busy_timeout(db->writer, 0); /* another program's read, such as a backup, is not waited for */
    if (sqlite3_wal_checkpoint_v2(db->writer, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) == SQLITE_OK)
        db->wal_pages = 0;
    sqlite3_busy_timeout(db->writer, BUSY_TIMEOUT_MS);
}

/* Checkpoints are left to Litestream while it runs. While it is away they also truncate the WAL: if it came
 * back to find the last page that it copied still in place, it would assume that it had missed nothing. */
static void checkpoint_if_due(database *db) {
    bool postponed =
        atomic_load(&db->postponers) && (size_t)db->wal_pages * db->page_size < LONGEST_POSTPONED_WAL;
    if (db->wal_pages < checkpoint_pages(db) || postponed)
        return;
    if (!db->litestream.has_table)
        checkpoint(db);
    else if (!litestream_is_attached(db))
        truncate_wal(db);
}

static int after_commit(void *argument, sqlite3 *writer, const char *schema, int wal_pages) {
    database *db = argument;
    db->wal_pages = wal_pages;
    checkpoint_if_due(db);
    return SQLITE_OK;
}

void checkpoints_start(database *db) {
    sqlite3_wal_hook(db->writer, after_commit, db);
}

void store_postpone_checkpoints(database *db) {
    atomic_fetch_add(&db->postponers, 1);
}

void store_resume_checkpoints(database *db) {
    atomic_fetch_sub(&db->postponers, 1);
}

void store_checkpoint_if_due(database *db) {
    FAIR_LOCK(&db->writer_lock);
    if (db->writer && litestream_find_table(&(ctx){0}, db) == OK)
        checkpoint_if_due(db);
}

/* What the WAL held is most likely at the end of the file, and only clean pages are dropped. */
void store_uncache_last_write(database *db) {
    FAIR_LOCK(&db->writer_lock);
    off_t first = MAX(db->allocated_pages - db->wal_pages, 0) * (off_t)db->page_size;
    if (db->file && db->wal_pages >= checkpoint_pages(db))
        posix_fadvise(fileno(db->file), first, 0, POSIX_FADV_DONTNEED);
}

/* This leaves little for the sync that ends an upload to do. */
void wal_start_writeback(database *db, size_t bytes) {
    if (bytes < WORTH_WRITEBACK || !atomic_load(&db->postponers))
        return;
    char path[PATH_MAX + 8];
    text_format(path, sizeof path, "%s-wal", db->path);
    /* SQLite holds no lock on the WAL, so closing it here drops none. */
    int wal = open(path, O_RDONLY | O_CLOEXEC);
    if (wal >= 0) {
        sync_file_range(wal, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(wal);
    }
}

void store_truncate_wal(database *db) {
    if (!db)
        return;
    FAIR_LOCK(&db->writer_lock);
    if (db->writer && litestream_find_table(&(ctx){0}, db) == OK && !litestream_is_attached(db))
        truncate_wal(db);
}

void checkpoints_wait_for_litestream(database *db) {
    int step = (int)(WAL_BETWEEN_PAUSES / db->page_size);
    if (db->wal_pages < db->paused_at_pages)
        db->paused_at_pages = 0;
    if (db->wal_pages < db->paused_at_pages + step || !litestream_is_attached(db))
        return;
    db->paused_at_pages = db->wal_pages;
    if (!litestream_await_checkpoint(db, step))
        truncate_wal(db);
}

void store_tend(database *db) {
    if (!db)
        return;
    FAIR_LOCK(&db->writer_lock);
    litestream_unpin_if_safe(db);
}
