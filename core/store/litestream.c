/* Sharing a database with Litestream, so that its backup misses no commit.
 *
 * Litestream checkpoints in three steps: it copies the WAL to the backup, runs the checkpoint, and adds one
 * to the counter in its table _litestream_seq. Older releases like 0.5.10 do not hold the write lock
 * meanwhile. A commit that falls between the first two steps is moved into the database file, the WAL starts
 * over, and the commit never reaches the backup, which then cannot be restored.
 *
 * No checkpoint can go past an open read transaction. So each write is preceded by one, called the pin. Only
 * a checkpoint that has already begun can lose a commit, since a later one copies it first. The pin is
 * therefore released once the counter has moved since the last commit.
 *
 * The WAL can start over only while there is no pin, which takes a pause in writing of two of Litestream's
 * checkpoints. If no such pause comes by itself, checkpoints.c makes one.
 *
 * Every function here needs the writer's lock. */
#include <fcntl.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/store/database.h"

/* Offsets in the "-shm" file, from https://sqlite.org/walformat.html. Connections lock bytes from FIRST_LOCK
 * while they read, write or checkpoint, and the byte OPEN_LOCK for as long as they are open. */
enum { FRAME_COUNT = 16, FIRST_LOCK = 120, OPEN_LOCK = 128 };

enum { POLL_MICROSECONDS = 5000 };

/* How long writes wait for Litestream to empty the WAL. By default it checkpoints once a second, and a long
 * WAL takes it a while to copy. If that is not enough, writes go on safely and the WAL grows. */
static const double LONGEST_PAUSE_SECONDS = 5;

/* Far longer than Litestream is ever without a lock, and than it usually takes over the last copy before a
 * checkpoint. */
static const double SETTLE_SECONDS = 1;

/* The file stays open until the connections close, since closing it would drop their locks. */
static int shared_memory(database *db) {
    litestream_state *ls = &db->litestream;
    char path[PATH_MAX + 8];
    text_format(path, sizeof path, "%s-shm", db->path);
    if (!ls->shared_memory)
        ls->shared_memory = fopen(path, "re");
    return ls->shared_memory ? fileno(ls->shared_memory) : -1;
}

/* If that cannot be found out, the safe answer is yes. */
static bool locked_by_another_process(database *db, off_t first, off_t count) {
    struct flock probe = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    return fcntl(shared_memory(db), F_GETLK, &probe) != 0 || probe.l_type != F_UNLCK;
}

static bool wal_is_shorter_than(database *db, int pages) {
    uint32_t frames;
    return pread(shared_memory(db), &frames, sizeof frames, FRAME_COUNT) == sizeof frames &&
           frames < (uint32_t)pages;
}

status litestream_find_table(ctx *cx, database *db) {
    int64_t found = 0;
    TRY(sql_query(cx, db->writer, "SELECT 1 FROM sqlite_schema WHERE name = '_litestream_seq'", NULL,
                  sql_take_integer, &found));
    db->litestream.has_table = found;
    return OK;
}

/* The table alone proves nothing: it outlives Litestream, and comes back with a restore. */
bool litestream_is_attached(database *db) {
    return db->litestream.has_table && locked_by_another_process(db, OPEN_LOCK, 1);
}

static status read_counter(ctx *cx, database *db, int64_t *counter) {
    *counter = 0;
    return sql_query(cx, db->writer, "SELECT seq FROM _litestream_seq", NULL, sql_take_integer, counter);
}

static bool is_pinned(const litestream_state *ls) {
    return ls->pin && sqlite3_txn_state(ls->pin, "main") == SQLITE_TXN_READ;
}

void litestream_unpin(database *db) {
    if (db->litestream.pin && !sqlite3_get_autocommit(db->litestream.pin))
        sqlite3_exec(db->litestream.pin, "ROLLBACK", NULL, NULL, NULL);
}

/* It pins even if Litestream is not running, because it may start before the transaction ends. */
status litestream_pin(ctx *cx, database *db) {
    litestream_state *ls = &db->litestream;
    TRY(litestream_find_table(cx, db));
    int64_t counter = 0;
    if (ls->has_table)
        TRY(read_counter(cx, db, &counter));
    if (!ls->has_table || counter != ls->counter || !is_pinned(ls))
        litestream_unpin(db);
    ls->counter = counter;
    if (!ls->has_table || is_pinned(ls))
        return OK;
    CLEANUP(sql_disconnect) sqlite3 *opened = NULL;
    if (!ls->pin) {
        TRY(sql_connect(cx, db->path, SQLITE_OPEN_READONLY, &opened));
        SWAP(ls->pin, opened);
    }
    return sql_script(cx, ls->pin, "BEGIN; PRAGMA schema_version");
}

void litestream_unpin_if_safe(database *db) {
    int64_t counter;
    if (is_pinned(&db->litestream) && read_counter(&(ctx){0}, db, &counter) == OK &&
        counter != db->litestream.counter)
        litestream_unpin(db);
}

bool litestream_await_checkpoint(database *db, int pages) {
    bool running = false;
    for (double start = clock_seconds(); !wal_is_shorter_than(db, pages); usleep(POLL_MICROSECONDS)) {
        running = running || locked_by_another_process(db, FIRST_LOCK, OPEN_LOCK - FIRST_LOCK);
        if (clock_seconds() > start + (running ? LONGEST_PAUSE_SECONDS : SETTLE_SECONDS))
            return running;
        litestream_unpin_if_safe(db);
    }
    return true;
}

/* A checkpoint that began before the last commit may still be copying, and the pin must outlast it. */
void litestream_disconnect(database *db) {
    litestream_state *ls = &db->litestream;
    while (is_pinned(ls) && litestream_is_attached(db) && clock_seconds() < ls->written_at + SETTLE_SECONDS) {
        usleep(POLL_MICROSECONDS);
        litestream_unpin_if_safe(db);
    }
    sql_disconnect(&ls->pin);
}
