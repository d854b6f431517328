#include "core/jobs/engine.h"

#include "core/base/log.h"

/* Beyond one for each processor, so that a few long uploads leave threads for short requests. */
enum { SPARE_LANE_THREADS = 8 };

/* Datasets go first: they are the larger, and no prediction waits for one. */
static bool reclaim(void *owner) {
    engine *e = owner;
    return cache_evict(&e->datasets.cache) || cache_evict(&e->models.cache);
}

static void start_collection(ctx *cx, collection *c, const collection_kind *kind, database *db) {
    collection_start(c, kind, db);
    if (shelf_sweep(cx, &c->shelf) != OK)
        log_line(LOG_WARNING, "Could not clear away an unfinished %s: %s", kind->noun, cx->error.message);
}

status engine_start(ctx *cx, engine_options options, engine *e) {
    e->options = options;
    e->budget = (budget){.limit = options.memory, .reclaim = reclaim, .owner = e};
    TRY(store_open(cx, options.folder, &e->store));
    start_collection(cx, &e->models, &model_collection, e->store.catalog);
    start_collection(cx, &e->datasets, &dataset_collection, e->store.datasets);
    unsigned width = (unsigned)options.workers;
    TRY(pool_start(cx, (pool_options){"fitd-worker", width, width, .background = true}, &e->workers));
    TRY(pool_start(cx, (pool_options){"fitd-lane", width + SPARE_LANE_THREADS, width}, &e->lane));
    e->jobs.budget = &e->budget;
    e->jobs.pool = e->workers;
    e->jobs.catalog = e->store.catalog;
    e->jobs.models = &e->models;
    e->jobs.datasets = &e->datasets;
    return jobs_start(cx, &e->jobs);
}

void engine_stop(engine *e) {
    jobs_interrupt(&e->jobs);
    pool_stop(e->lane);
    pool_stop(e->workers);
    jobs_free(&e->jobs);
    collection_stop(&e->models);
    collection_stop(&e->datasets);
    store_close(&e->store);
}
