#include "core/jobs/engine.h"

#include "core/base/memory/resident.h"
#include "core/catalog/model_folder.h"

enum { LOOKUP_THREADS = 4 };

/* SQLite's page caches are kept to this part of the budget. */
enum { SQLITE_CACHE_DIVISOR = 32 };

/* Hot models (cache.h) are safe from other work while they take no more than this part of the budget. */
enum { HOT_DIVISOR = 2 };

static size_t hot_floor(const engine *e, bool evicts_hot) {
    return evicts_hot ? 0 : e->budget.limit / HOT_DIVISOR;
}

/* Entries' sizes leave out their JSON, so all JSON is counted as if it could go too. */
static size_t evictable(engine *e, bool evicts_hot) {
    return cache_evictable(&e->datasets.cache, 0) +
           cache_evictable(&e->models.cache, hot_floor(e, evicts_hot)) + budget_uncharged(&e->budget);
}

/* Datasets go first: they are the larger, and no prediction waits for one. */
static bool reclaim(void *owner, size_t shortfall, bool evicts_hot) {
    engine *e = owner;
    return evictable(e, evicts_hot) >= shortfall &&
           (cache_evict(&e->datasets.cache) || cache_evict_above(&e->models.cache, hot_floor(e, evicts_hot)));
}

bool engine_has_room(engine *e, const memory_account *a) {
    size_t needed = atomic_load(&a->needed), more = needed - MIN(needed, account_held(a));
    return budget_in_use(&e->budget) + more <= e->budget.limit + evictable(e, a->evicts_hot);
}

static status take_up_role(ctx *cx, engine *e) {
    const engine_options *o = &e->options;
    if (o->role == STORE_IN_MEMORY) {
        ctx loading = {.budget = &e->budget, .pool = e->request_pool};
        TRY(ctx_adopt(cx, &loading,
                      model_folder_load(&loading, o->model_folder, o->model_name, &e->models, &e->held)));
        e->budget.permanent = budget_in_use(&e->budget);
        return OK;
    }
    e->replication = (replication){&e->models, &e->budget, e->store.datasets,
                                   .follows = o->role == STORE_REPLICA, .max_lag = o->max_lag};
    TRY(replication_start(cx, &e->replication));
    if (o->role == STORE_REPLICA)
        return OK;
    repository_sweep(&e->models, &e->budget);
    repository_sweep(&e->datasets, &e->budget);
    if (o->cluster.queue.url) {
        TRY(relay_start_receiving(cx, &e->relay, &o->cluster.queue, &e->predictions));
        TRY(dispatch_start(cx, &e->jobs, o->cluster));
    }
    return jobs_start(cx, &e->jobs);
}

static status start_pools(ctx *cx, engine *e) {
    unsigned width = (unsigned)e->options.workers;
    /* A paused job keeps its threads, so there must be enough for every started job to be at full width. */
    unsigned job_threads = (width + MAX_EXTRA_JOBS) * MIN(width, POOL_MAX_WIDTH) + 2;
    TRY(pool_start(cx, (pool_options){"fitd-worker", job_threads, width, .background = true}, &e->job_pool));
    TRY(pool_start(cx, (pool_options){"fitd-request", 2 * engine_request_slots(e), width}, &e->request_pool));
    TRY(pool_start(
        cx, (pool_options){"fitd-evaluate", width + engine_request_slots(e), width, .background = true},
        &e->evaluation_pool));
    pool_limit_helpers(e->evaluation_pool, width - 1);
    return pool_start(cx, (pool_options){"fitd-lookup", LOOKUP_THREADS, 1}, &e->lookup_pool);
}

static status start_monitoring(ctx *cx, engine *e) {
    e->predictions = (prediction_log){e->store.predictions, &e->models, &e->budget,
                                      e->options.keep_predictions, e->options.max_predictions};
    if (e->options.role == STORE_REPLICA && e->options.cluster.queue.url) {
        TRY(relay_start_sending(cx, &e->relay, &e->options.cluster.queue));
        e->predictions.outbox = &e->relay.outbox;
    }
    outbox *to_writer = e->predictions.outbox;
    e->drift =
        (drift_watch){&e->models, &e->budget, .memory_only = !engine_is_writer(e) && !to_writer, to_writer};
    TRY(drift_watch_start(cx, &e->drift));
    e->shadows = (shadows){&e->predictions, &e->datasets};
    TRY(prediction_log_start(cx, &e->predictions));
    return shadows_start(cx, &e->shadows);
}

status engine_start(ctx *cx, engine_options options, engine *e) {
    e->options = options;
    e->budget =
        (budget){.limit = options.memory, .uncharged = &json_bytes_held, .reclaim = reclaim, .owner = e};
    e->held = arena_make(&e->budget);
    if (options.owns_process) {
        store_limit_caches(options.memory / SQLITE_CACHE_DIVISOR);
        resident_watch(&e->budget, options.workers);
    }
    TRY(store_open(cx, options.folder, options.role, &e->store));
    repository_start(&e->models, &model_repository, e->store.catalog);
    repository_start(&e->datasets, &dataset_repository, e->store.datasets);
    TRY(start_pools(cx, e));
    TRY(start_monitoring(cx, e));
    e->jobs.budget = &e->budget;
    e->jobs.name = options.name;
    e->jobs.pool = e->job_pool;
    e->jobs.catalog = e->store.catalog;
    e->jobs.models = &e->models;
    e->jobs.datasets = &e->datasets;
    e->jobs.sources = (job_sources){&e->models, &e->datasets, &e->predictions};
    return take_up_role(cx, e);
}

static void catch_up(void *argument) {
    engine *e = argument;
    atomic_store(&e->catch_up_queued, false);
    store_checkpoint_if_due(e->store.datasets);
    store_uncache_last_write(e->store.datasets); /* the table itself is cached */
}

void engine_catch_up_later(engine *e) {
    atomic_store(&e->catch_up_due, true);
}

void engine_catch_up(engine *e) {
    if (!atomic_exchange(&e->catch_up_due, false) || atomic_exchange(&e->catch_up_queued, true))
        return;
    e->catch_up = (pool_work){.run = catch_up, .argument = e};
    pool_submit(e->request_pool, &e->catch_up);
}

static bool jobs_have_paused(engine *e) {
    job_tally tally = jobs_tally(&e->jobs);
    size_t before = e->jobs_seen;
    e->jobs_seen = tally.counts[JOB_SUCCEEDED];
    return e->jobs_seen == before && !tally.counts[JOB_RUNNING];
}

void engine_tend(engine *e) {
    drift_watch_tend(&e->drift);
    replication_tend(&e->replication);
    shadows_tend(&e->shadows);
    prediction_log_tend(&e->predictions);
    if (jobs_have_paused(e))
        engine_catch_up(e);
}

void engine_stop(engine *e) {
    relay_stop_receiving(&e->relay);
    replication_stop(&e->replication);
    jobs_interrupt(&e->jobs);
    pool_stop(e->lookup_pool);
    pool_stop(e->evaluation_pool);
    pool_stop(e->request_pool);
    pool_stop(e->job_pool);
    dispatch_stop(&e->jobs);
    drift_watch_stop(&e->drift);
    jobs_free(&e->jobs);
    shadows_stop(&e->shadows);
    prediction_log_stop(&e->predictions);
    relay_close(&e->relay);
    arena_free(&e->held);
    repository_stop(&e->models);
    repository_stop(&e->datasets);
    store_close(&e->store);
}
