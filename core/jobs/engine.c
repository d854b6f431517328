#include "core/jobs/engine.h"

#include "core/catalog/model_folder.h"

/* Beyond one for each processor, so that a few long uploads leave threads for short requests. */
enum { SPARE_REQUEST_THREADS = 8 };

enum { LOOKUP_THREADS = 4 };

/* Datasets go first: they are the larger, and no prediction waits for one. */
static bool reclaim(void *owner) {
    engine *e = owner;
    return cache_evict(&e->datasets.cache) || cache_evict(&e->models.cache);
}

static status take_up_role(ctx *cx, engine *e) {
    const engine_options *o = &e->options;
    if (o->role == STORE_IN_MEMORY) {
        ctx loading = {.budget = &e->budget, .pool = e->request_pool};
        return ctx_adopt(cx, &loading,
                         model_folder_load(&loading, o->model_folder, o->model_name, &e->models, &e->held));
    }
    e->replication = (replication){&e->models, &e->budget, e->store.datasets,
                                   .follows = o->role == STORE_REPLICA, .max_lag = o->max_lag};
    TRY(replication_start(cx, &e->replication));
    if (o->role == STORE_REPLICA)
        return OK;
    collection_sweep(&e->models, &e->budget);
    collection_sweep(&e->datasets, &e->budget);
    return jobs_start(cx, &e->jobs);
}

status engine_start(ctx *cx, engine_options options, engine *e) {
    e->options = options;
    e->budget =
        (budget){.limit = options.memory, .uncharged = &json_bytes_held, .reclaim = reclaim, .owner = e};
    e->held = arena_make(&e->budget);
    TRY(store_open(cx, options.folder, options.role, &e->store));
    collection_start(&e->models, &model_collection, e->store.catalog);
    collection_start(&e->datasets, &dataset_collection, e->store.datasets);
    unsigned width = (unsigned)options.workers;
    TRY(pool_start(cx, (pool_options){"fitd-worker", width, width, .background = true}, &e->job_pool));
    TRY(pool_start(cx, (pool_options){"fitd-request", width + SPARE_REQUEST_THREADS, width},
                   &e->request_pool));
    TRY(pool_start(cx, (pool_options){"fitd-lookup", LOOKUP_THREADS, 1}, &e->lookup_pool));
    e->jobs.budget = &e->budget;
    e->jobs.pool = e->job_pool;
    e->jobs.catalog = e->store.catalog;
    e->jobs.models = &e->models;
    e->jobs.datasets = &e->datasets;
    return take_up_role(cx, e);
}

static void catch_up(void *argument) {
    engine *e = argument;
    atomic_store(&e->catch_up_queued, false);
    store_checkpoint_if_due(e->store.datasets);
}

void engine_catch_up_later(engine *e) {
    if (atomic_exchange(&e->catch_up_queued, true))
        return;
    e->catch_up = (pool_work){.run = catch_up, .argument = e};
    pool_submit(e->request_pool, &e->catch_up);
}

void engine_stop(engine *e) {
    replication_stop(&e->replication);
    jobs_interrupt(&e->jobs);
    pool_stop(e->lookup_pool);
    pool_stop(e->request_pool);
    pool_stop(e->job_pool);
    jobs_free(&e->jobs);
    arena_free(&e->held);
    collection_stop(&e->models);
    collection_stop(&e->datasets);
    store_close(&e->store);
}
