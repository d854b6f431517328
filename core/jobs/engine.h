/* All that fitd keeps and does, with no HTTP: the store, the caches, the pools and the job queue. */
#pragma once

#include "core/catalog/replication.h"
#include "core/jobs/dispatch.h"
#include "core/jobs/relay.h"
#include "core/monitor/drift_watch.h"
#include "core/monitor/shadows.h"

typedef struct {
    store_role role;
    const char *folder;                    /* of the databases, and for large bodies on their way in */
    const char *model_folder, *model_name; /* for STORE_IN_MEMORY: see model_folder.h */
    double max_lag;                        /* for STORE_REPLICA: how many seconds old its copy may be */
    size_t workers, memory;
    double keep_predictions;  /* days */
    size_t max_predictions;   /* bytes */
    bool owns_process;        /* so `memory` must also bound resident memory; see resident.h */
    const char *name;         /* of this machine */
    dispatch_options cluster; /* unused if its queue has no URL */
} engine_options;

/* Starts zeroed. */
typedef struct {
    engine_options options;
    budget budget;
    store store;
    repository models, datasets;
    pool *job_pool;        /* jobs, at low priority */
    pool *request_pool;    /* changes and large predictions, so that none waits behind training */
    pool *evaluation_pool; /* evaluations and other long reads, at low priority */
    pool *lookup_pool;     /* short reads and writes of the store, so that none waits behind a long request */
    job_queue jobs;
    replication replication;
    drift_watch drift;
    relay relay;
    prediction_log predictions;
    shadows shadows;
    arena held; /* the models of `model_folder` */
    pool_work catch_up;
    atomic_bool catch_up_due, catch_up_queued;
    size_t jobs_seen; /* by the last engine_tend: how many had succeeded */
} engine;

/* Call engine_stop afterwards, even if this fails. */
status engine_start(ctx *, engine_options, engine *);

/* Waits for the threads. Unfinished jobs run again at the next start. */
void engine_stop(engine *);

/* A bulk write to the datasets postpones its checkpoint, which would take a processor from the training that
 * usually follows. It is queued once no job is running, or by engine_catch_up when the next such write is on
 * its way. */
void engine_catch_up_later(engine *);
void engine_catch_up(engine *);

/* Call it several times a second, from one thread. It does not block. */
void engine_tend(engine *);

/* Whether what the budget last refused this account would fit now. */
bool engine_has_room(engine *, const memory_account *);

/* How many requests of one class the pools can run at once. It is more than the workers, so that a few long
 * requests leave threads for short ones. */
static inline unsigned engine_request_slots(const engine *e) {
    enum { SPARE_SLOTS = 8 };
    return (unsigned)e->options.workers + SPARE_SLOTS;
}

static inline bool engine_is_writer(const engine *e) {
    return e->options.role == STORE_WRITER;
}
