/* The data folder and its three SQLite databases. Only this folder sees SQLite. */
#pragma once

#include "core/base/ctx.h"

typedef struct database database;
typedef struct disk_reserve disk_reserve;

typedef struct {
    int folder_lock;
    database *catalog;     /* models, metrics and jobs */
    database *datasets;    /* a file of its own, so that a large upload delays no job and no replica */
    database *predictions; /* the prediction log, which is written all the time and which no replica needs */
    disk_reserve *reserve;
} store;

/* Only a writer has datasets and a prediction log. */
typedef enum {
    STORE_WRITER,    /* creates or upgrades the folder; refuses, untouched, one that is in use or newer */
    STORE_REPLICA,   /* only reads a catalog.db that Litestream keeps current, once it is there */
    STORE_IN_MEMORY, /* touches no file */
} store_role;

/* A folder on a full or read-only disk opens too. Changes fail until the disk takes them. */
status store_open(ctx *, const char *folder, store_role, store *out);
void store_close(store *);

/* Asks SQLite to keep the page caches of all connections within this size. */
void store_limit_caches(size_t bytes);

/* Call the first two around a large write that a client waits for. The checkpoint that it skipped is done by
 * the third, or by a later commit. */
void store_postpone_checkpoints(database *);
void store_resume_checkpoints(database *);
void store_checkpoint_if_due(database *);

/* After a large write and its checkpoint: tells the kernel that it need not keep those pages. */
void store_uncache_last_write(database *);

typedef enum {
    DURABLE, /* on disk when the commit returns */
    DEFERRED /* survives a kill, and survives a power cut once a later durable commit has returned */
} durability;

/* Holds the database's one writer. Unless committed, it rolls back at the end of its block. */
typedef struct {
    database *db;
    const ctx *cx; /* NULL once committed */
} transaction;

status transaction_begin(ctx *, database *, durability, transaction *out);
status transaction_commit(ctx *, transaction *);
void transaction_end(transaction *);

#define TRY_TRANSACTION(name, cx, db, durability)                                                            \
    CLEANUP(transaction_end) transaction name = {0};                                                         \
    TRY(transaction_begin(cx, db, durability, &(name)))

/* Makes every commit so far durable. */
status store_sync(ctx *, database *);

/* Call it several times a second, so that Litestream can checkpoint a database that has gone quiet. */
void store_tend(database *);

/* Checkpoints the write-ahead log (WAL), and gives its disk space back. */
void store_truncate_wal(database *);

/* For a `write` that is one whole transaction. If it finds the disk full it is tried once more, because the
 * next transaction begins by truncating the WALs, which may free enough. */
#define RETRY_IF_FULL(write)                                                                                 \
    ({                                                                                                       \
        status written_ = (write);                                                                           \
        written_ == E_DISK_FULL ? (write) : written_;                                                        \
    })

/* For a small transaction that must work on a full disk: it is tried again with the reserve (disk_space.c).
 */
#define WITH_RESERVE(db, write)                                                                              \
    ({                                                                                                       \
        database *reserve_of_ = (db);                                                                        \
        status written_ = (write);                                                                           \
        if (written_ == E_DISK_FULL && store_borrow_reserve(reserve_of_)) {                                  \
            written_ = (write);                                                                              \
            store_return_reserve(reserve_of_);                                                               \
        }                                                                                                    \
        written_;                                                                                            \
    })

bool store_borrow_reserve(database *);
void store_return_reserve(database *);

/* Which rows of a list to give, newest first. */
typedef struct {
    const char *name; /* NULL for all */
    int64_t before;   /* the previous page's `next`; 0 for the first */
    size_t limit;
} page;
