/* Connections and statements, for the files of this folder only. */
#pragma once

#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>

#include "core/base/fair_lock.h"
#include "core/base/text/text.h"
#include "core/store/store.h"

enum { BUSY_TIMEOUT_MS = 5000 };

/* One connection does every write and checkpoint, which avoids SQLite's WAL-reset race. */
struct database {
    sqlite3 *writer, *reader; /* a frozen database has only a reader */
    fair_lock writer_lock, reader_lock;
    durability durability; /* what the writer is set to */
    size_t page_size;
    atomic_uint bulk_writers;
    int log_pages; /* as of the last commit */
    int64_t allocated_pages;
    FILE *file; /* for allocating them. Closing it drops SQLite's locks, so it outlasts the connections */
    reserve *reserve; /* NULL if it is not on disk */
    int open_flags;
    bool followed; /* a replica's copy, to which no connection is kept */
    char path[PATH_MAX];
};

status sql_connect(ctx *, const char *path, int flags, sqlite3 **out);
void sql_disconnect(sqlite3 **);

/* Creates the folder if need be, and takes it for this process until `*lock` is closed. */
status store_lock_folder(ctx *, const char *folder, int *lock);

/* See connections.c. Thawing needs the writer's lock. */
status database_connect(ctx *, database *, bool is_new);
void database_disconnect(database *);
status database_freeze(ctx *, database *);
status database_thaw(ctx *, database *);

/* See room.c. While the reserve is short, only its borrower may write. */
status reserve_create(ctx *, const char *folder, const store *, reserve **out);
status reserve_require(ctx *, reserve *);
void reserve_doubt(reserve *);
status room_allocate_pages(ctx *, database *);
status fail_disk_full(ctx *);

/* Checkpoints are then left to Litestream: from two processes they can corrupt a database in this SQLite (the
 * WAL-reset race). Needs the writer's lock. */
bool litestream_is_attached(database *);

void checkpoints_start(database *);

/* Both need the writer's lock. `pages` is the length of the log. */
void checkpoint_if_due(database *, int pages);
bool bulk_puts_off_checkpoint(database *, int pages);

/* After writing `bytes`, and without the lock, so that another thread can write meanwhile. */
void bulk_start_writeback(database *, size_t bytes);

/* E_BUSY until the copy is one that is safe to read. */
status litestream_open_copy(ctx *, const char *path, sqlite3 **out);

typedef struct {
    enum { SQL_END, SQL_NULL, SQL_INTEGER, SQL_TEXT, SQL_BLOB } type;
    int64_t integer;
    span bytes;
} sql_value;

#define SQL_VALUES(...) ((const sql_value[]){__VA_ARGS__, {SQL_END}})

static inline sql_value sql_integer(int64_t value) {
    return (sql_value){SQL_INTEGER, .integer = value};
}

static inline sql_value sql_text(const char *text) {
    return text ? (sql_value){SQL_TEXT, .bytes = span_of(text)} : (sql_value){SQL_NULL};
}

static inline sql_value sql_blob(span bytes) {
    return (sql_value){SQL_BLOB, .bytes = bytes};
}

/* Called for each row of a result. It must not use the database. */
typedef status (*sql_row_visitor)(ctx *, sqlite3_stmt *row, void *argument);

/* Runs one statement, of a fixed text, to its end. `values` and `visit` may be NULL. */
status sql_query(ctx *, sqlite3 *, const char *sql, const sql_value *values, sql_row_visitor visit,
                 void *argument);

/* The same on the read-only connection. */
status sql_read(ctx *, database *, const char *sql, const sql_value *values, sql_row_visitor visit,
                void *argument);

static inline status sql_write(ctx *cx, transaction *t, const char *sql, const sql_value *values) {
    return sql_query(cx, t->db->writer, sql, values, NULL, NULL);
}

/* A visitor that stores the first column in an int64_t. */
status sql_take_integer(ctx *, sqlite3_stmt *row, void *integer);

/* Several statements, with no values and no results. */
status sql_script(ctx *, sqlite3 *, const char *sql);

/* OK, or SQLite's error in words. */
status sql_check(ctx *, sqlite3 *, int result);

/* NULL for SQL's null. */
static inline const char *sql_column_text(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

/* The highest migration number that this build knows. */
int64_t migrations_latest(void);

/* Applies, each in a transaction, the migrations above `version`. `name` is "catalog" or "datasets". */
status migrations_apply(ctx *, database *, const char *name, int64_t version);

/* Records the schema's version. */
status migrations_mark(ctx *, transaction *, int64_t version);
