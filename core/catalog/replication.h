/* Replication: the writer records a heartbeat, and a replica watches its copy of the database for heartbeats
 * and changes. */
#pragma once

#include "core/base/pool.h"
#include "core/catalog/repository.h"

/* The caller sets the first fields and zeroes the rest. */
typedef struct {
    repository *models;
    budget *budget;
    database *datasets; /* NULL if there are none */
    bool follows;       /* true on a replica */
    double max_lag;     /* seconds */

    pool *thread; /* its own, since a heartbeat may wait for the store but must not wait for uploads */
    pool_work work;
    atomic_bool busy;
    double next_beat;
    int64_t changes_seen;
    pthread_mutex_t lock; /* guards the rest */
    int64_t last_beat_ms;
    failure last_error; /* its code is OK if the last attempt succeeded */
} replication;

status replication_start(ctx *, replication *);
void replication_stop(replication *);

/* Call it several times a second. It does not block. */
void replication_tend(replication *);

/* E_BUSY, with the reason, on a replica whose copy is absent or stale. */
status replication_check_fresh(ctx *, replication *);
