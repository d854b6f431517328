/* One database file and its connections. For the files of this folder only.
 * The sections are in order of dependence: each file calls sql.c and the files above it, never those below.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "core/base/fair_lock.h"
#include "core/store/sql.h"
#include "core/store/store.h"

/* litestream.c explains these. */
typedef struct {
    bool has_table; /* _litestream_seq, when last looked for */
    sqlite3 *pin;
    int64_t counter;   /* as it was during the last write */
    double written_at; /* clock_seconds() of that write */
    FILE *shared_memory;
} litestream_state;

/* One connection does every write and checkpoint. In SQLite before 3.51.3, two connections that do so at once
 * can corrupt the database (the "WAL-reset" bug). */
struct database {
    sqlite3 *writer, *reader; /* there is no writer while the disk takes no writes */
    fair_lock writer_lock, reader_lock;
    durability durability; /* what the writer is set to */
    size_t page_size;
    atomic_uint postponers;  /* callers between store_postpone_checkpoints and store_resume_checkpoints */
    int wal_pages;           /* as of the last commit */
    int64_t allocated_pages; /* for which the file is known to have disk space */
    FILE *file; /* for allocating them. Closing it drops SQLite's locks, so it outlasts the connections */
    disk_reserve *reserve; /* NULL if the database is not on disk */
    litestream_state litestream;
    int paused_at_pages; /* the WAL's length when writes last waited for Litestream */
    int open_flags;
    int64_t replica_schema; /* the schema version that a replica's copy must have; 0 if this is no replica */
    char path[PATH_MAX];
};

/* litestream.c */

status litestream_find_table(ctx *, database *);

/* Whether the database has Litestream's table, and another process has it open. */
bool litestream_is_attached(database *);

/* Call it at the start of every write transaction, once that holds SQLite's write lock. */
status litestream_pin(ctx *, database *);
void litestream_unpin(database *);
void litestream_unpin_if_safe(database *);

/* Waits a few seconds at most for the WAL to be shorter than `pages`. False if the other process turns out
 * not to be Litestream, which always keeps a read open. */
bool litestream_await_checkpoint(database *, int pages);

void litestream_disconnect(database *);

/* checkpoints.c */

void checkpoints_start(database *);

/* Call it before a write transaction, with the writer's lock. If writes have left Litestream no pause in
 * which to empty the WAL, this makes one. */
void checkpoints_wait_for_litestream(database *);

/* Starts sending the WAL to the disk after a write of `bytes`. Call it without the writer's lock, so that
 * another thread can write meanwhile. */
void wal_start_writeback(database *, size_t bytes);

/* connections.c */

status database_connect(ctx *, database *, bool is_new);
void database_disconnect(database *);

/* Reconnects a database that was opened for reading only. Needs the writer's lock. */
status database_require_writer(ctx *, database *);

/* sql_query on the read-only connection. */
status sql_read(ctx *, database *, const char *sql, const sql_value *values, sql_row_visitor visit,
                void *argument);

/* disk_space.c */

status reserve_create(ctx *, const char *folder, const store *, disk_reserve **out);

/* Fails if the disk is too full to hold the whole reserve, unless the caller has borrowed it. */
status reserve_require(ctx *, disk_reserve *);

/* Makes the next reserve_require look at the disk again. */
void reserve_recheck(disk_reserve *);

/* Takes disk space for the pages that the open transaction adds. */
status database_allocate_pages(ctx *, database *);

/* transactions.c */

static inline status sql_write(ctx *cx, transaction *t, const char *sql, const sql_value *values) {
    return sql_query(cx, t->db->writer, sql, values, NULL, NULL);
}

/* migrations.c */

/* The highest migration number that this build knows. */
int64_t migrations_latest(void);

/* Applies, each in a transaction, the migrations above `version`. `name` is "catalog", "datasets" or
 * "predictions". */
status migrations_apply(ctx *, database *, const char *name, int64_t version);

/* Records the schema's version. */
status migrations_mark(ctx *, transaction *, int64_t version);

/* store.c */

/* Creates the folder if need be, and takes it for this process until `*lock` is closed. */
status store_lock_folder(ctx *, const char *folder, int *lock);
