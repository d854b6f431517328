/* All that fitd keeps and does, with no HTTP: the store, the caches, the pools and the job queue. */
#pragma once

#include "core/jobs/jobs.h"

typedef struct {
    const char *folder;
    size_t workers, memory;
} engine_options;

/* Starts zeroed. */
typedef struct {
    engine_options options;
    budget budget;
    store store;
    collection models, datasets;
    pool *workers; /* jobs, at low priority */
    pool *lane;    /* uploads, big batches and waits on the store: none queues behind training */
    job_queue jobs;
} engine;

/* Call engine_stop afterwards, even if this fails. */
status engine_start(ctx *, engine_options, engine *);

/* Waits for the threads. Unfinished jobs run again at the next start. */
void engine_stop(engine *);
