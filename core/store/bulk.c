/* A checkpoint writes and syncs every page a second time. The log alone is durable, so an upload or a job
 * need not wait for that: while one is being written, checkpoints are put off and the log is sent on its way
 * to the disk, which leaves the final sync little to do. */
#include <fcntl.h>
#include <unistd.h>

#include "core/store/sql.h"

static const size_t LONGEST_PUT_OFF = 256 * MIB, WORTH_WRITEBACK = 128 * KIB;

void store_bulk_begin(database *db) {
    atomic_fetch_add(&db->bulk_writers, 1);
}

void store_bulk_end(database *db) {
    atomic_fetch_sub(&db->bulk_writers, 1);
}

bool bulk_puts_off_checkpoint(database *db, int pages) {
    db->log_pages = pages;
    return atomic_load(&db->bulk_writers) && (size_t)pages * db->page_size < LONGEST_PUT_OFF;
}

void bulk_start_writeback(database *db, size_t bytes) {
    if (bytes < WORTH_WRITEBACK || !atomic_load(&db->bulk_writers))
        return;
    char path[PATH_MAX + 8];
    text_format(path, sizeof path, "%s-wal", db->path);
    /* SQLite holds no lock on the log, so closing it here drops none. */
    int log = open(path, O_RDONLY | O_CLOEXEC);
    if (log >= 0) {
        sync_file_range(log, 0, 0, SYNC_FILE_RANGE_WRITE);
        close(log);
    }
}

void store_catch_up(database *db) {
    FAIR_LOCK(&db->writer_lock);
    if (!atomic_load(&db->bulk_writers))
        checkpoint_if_due(db, db->log_pages);
}
