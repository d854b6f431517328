/* Work that competes for memory, threads and the log. */
#include <semaphore.h>
#include <sys/stat.h>

#include "api/routes.h"
#include "core/base/log.h"
#include "tests/support/analysing.h"
#include "tests/support/faults.h"
#include "tests/support/reading.h"

static engine core;

static void start_engine(size_t memory) {
    log_set_level(LOG_ERROR);
    MUST(engine_start(test_cx, (engine_options){.folder = temporary_folder(), .workers = 2, .memory = memory},
                      &core));
}

static atomic_int runs, asked;

static status prepare_hog(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    *plan = (void *)request;
    return OK;
}

/* The first two hold on until both have asked, so that one of them finds no room. */
static status run_hog(ctx *cx, const void *request, arena *model_memory, job_output *out) {
    atomic_fetch_add(&runs, 1);
    bool fits = arena_allocate(cx, model_memory, (size_t)json_number(request, "mib") * MIB, false);
    atomic_fetch_add(&asked, 1);
    for (; atomic_load(&asked) < 2; usleep(100))
        TRY(ctx_poll(cx));
    out->result = cJSON_CreateObject();
    return fits ? OK : E_MEMORY;
}

static int64_t submit_hog(size_t mib) {
    typedef struct {
        size_t mib;
    } options;
    static const param_spec params[] = {{WHOLE(options, mib, 0)}, {0}};
    static const job_kind hog = {"hog", .params = params, .prepare = prepare_hog, .run = run_hog};
    int64_t id;
    MUST(
        jobs_submit(test_cx, &core.jobs, &hog, cJSON_Parse(quoted("{'mib':%zu}", mib)), 0, 0, "", NULL, &id));
    return id;
}

static size_t count_of(job_status wanted) {
    return jobs_tally(&core.jobs).counts[wanted];
}

TEST(jobs_that_fit_alone_but_not_together_take_turns) {
    start_engine(100 * MIB);
    for (size_t i = 0; i < 8; i++)
        submit_hog(60);
    EVENTUALLY(count_of(JOB_QUEUED) + count_of(JOB_RUNNING) == 0);
    ck_assert_uint_eq(count_of(JOB_SUCCEEDED), 8);
    ck_assert_int_gt(runs, 8);
    engine_stop(&core);
    ck_assert_uint_eq(core.budget.used, 0);
}

/* A job of no size that runs until the engine stops. */
static status run_for_ever(ctx *cx, const void *request, arena *model_memory, job_output *out) {
    for (;; usleep(1000))
        TRY(ctx_poll(cx));
}

TEST(a_small_job_that_met_a_passing_shortage_does_not_wait_for_a_long_one) {
    static const param_spec no_params[] = {{0}};
    static const job_kind endless = {"endless", .params = no_params, .prepare = prepare_hog,
                                     .run = run_for_ever};
    start_engine(100 * MIB);
    MUST(jobs_submit(test_cx, &core.jobs, &endless, cJSON_CreateObject(), 0, 0, "", NULL, &(int64_t){0}));
    ck_assert(budget_take(&core.budget, 95 * MIB));
    submit_hog(10);
    EVENTUALLY(atomic_load(&asked) == 1);
    budget_give(&core.budget, 95 * MIB);
    atomic_fetch_add(&asked, 1);
    EVENTUALLY(count_of(JOB_SUCCEEDED) == 1);
    ck_assert_int_eq(runs, 2);
    engine_stop(&core);
}

TEST(a_job_that_can_never_fit_fails_at_once) {
    start_engine(100 * MIB);
    submit_hog(1);
    submit_hog(101);
    EVENTUALLY(count_of(JOB_SUCCEEDED) == 1 && count_of(JOB_FAILED) == 1);
    ck_assert_int_eq(runs, 2);
    engine_stop(&core);
}

static void cache_model(const char *id, size_t bytes, bool served) {
    memory_account account = {.is_serving = served};
    USE_ACCOUNT(&account);
    entry *e;
    ctx cx = {.budget = &core.budget};
    MUST(entry_create(&cx, &e));
    text_format(e->info.id, sizeof e->info.id, "%s", id);
    ck_assert_ptr_nonnull(arena_allocate(&cx, &e->memory, bytes, false));
    cache_link(&core.models.cache, e, REF_NUMBERED, cache_changes(&core.models.cache));
    entry_release(e);
    ck_assert_int_eq(account.held, 0);
}

static bool is_cached(const char *id) {
    entry *e = cache_find(&core.models.cache, id);
    entry_release(e);
    return e != NULL;
}

TEST(a_job_evicts_idle_models_only_and_only_if_that_helps) {
    start_engine(100 * MIB);
    cache_model("live@1", 40 * MIB, true);
    cache_model("idle@1", 40 * MIB, false);
    memory_account of_job = {.is_job = true}, of_prediction = {.evicts_hot = true};
    account_switch(&of_job);
    ck_assert(!budget_take(&core.budget, 70 * MIB) && is_cached("idle@1"));
    ck_assert(budget_take(&core.budget, 50 * MIB) && !is_cached("idle@1") && is_cached("live@1"));
    account_switch(&of_prediction);
    ck_assert(budget_take(&core.budget, 30 * MIB) && !is_cached("live@1"));
    account_switch(NULL);
    engine_stop(&core);
}

TEST(a_job_gives_its_memory_up_for_serving_and_runs_again) {
    start_engine(100 * MIB);
    submit_hog(90);
    EVENTUALLY(asked == 1);
    jobs_free_memory(&core.jobs);
    EVENTUALLY(count_of(JOB_SUCCEEDED) == 1);
    ck_assert_int_eq(runs, 2);
    engine_stop(&core);
}

#define SEARCH(sizes)                                                                                        \
    "{'kind':'search','target':'y','estimator':'ExtraTreesRegressor','cv':2,'grid':{'n_estimators':[" sizes  \
    "]}}"

TEST(a_search_candidate_starved_by_a_neighbour_is_not_counted_as_failed) {
    const table *data = must_read_bytes("", noise_table(100 * KIB));
    budget shared = {.limit = 256 * MIB, .used = 255 * MIB};
    ctx cx = {.budget = &shared, .warnings = test_cx->warnings};
    const cJSON *result;
    MUST(try_analyse(&cx, data, SEARCH("1,2"), &result));
    ck_assert_int_eq(try_analyse(&cx, data, SEARCH("1,600"), &result), E_MEMORY);
    ck_assert(!cx.error.never_fits); /* so the job goes back to the queue */
    shared.used = 0;
    MUST(try_analyse(&cx, data, SEARCH("1,600"), &result));
    ck_assert_double_gt(number_at(result, "candidates.1.score"), number_at(result, "candidates.0.score"));
}

TEST(a_lost_json_node_fails_only_its_own_work) {
    memory_account unlucky = {0}, other = {0};
    account_switch(&unlucky);
    atomic_fetch_add(&account_current()->json_losses, 1); /* as json_allocate does */
    MUST_FAIL(json_check_whole(test_cx), E_MEMORY, "memory");
    account_switch(&other);
    MUST(json_check_whole(test_cx));
    account_switch(NULL);
}

static sem_t gate;
static atomic_bool answered;

static void wait_at_gate(void *unused) {
    sem_wait(&gate);
}

static const char *no_header(const exchange *ex, const char *name) {
    return NULL;
}

static void note_answered(exchange *ex) {
    atomic_store(&answered, true);
}

TEST(a_request_pool_full_of_long_work_delays_no_job_or_cold_prediction) {
    enum { LONG_REQUESTS = 64 };
    start_engine(100 * MIB);
    sem_init(&gate, 0, 0);
    pool_work long_work[LONG_REQUESTS];
    for (size_t i = 0; i < LONG_REQUESTS; i++) {
        long_work[i] = (pool_work){.run = wait_at_gate};
        pool_submit(core.request_pool, &long_work[i]);
    }
    service api = {.engine = &core};
    exchange brief[] = {
        {.method = "GET", .segments = {"v1", "jobs", "7"}, .segment_count = 3},
        {.method = "POST", .segments = {"v1", "jobs", "7", "cancel"}, .segment_count = 4},
        {.method = "POST",
         .segments = {"v1", "models", "m", "predict"},
         .segment_count = 4,
         .body = span_of("{\"rows\":[]}")},
    };
    for (exchange *ex = brief; ex < brief + COUNT_OF(brief); ex++) {
        exchange_start(ex, &api);
        ex->header = no_header;
        ex->finished = note_answered;
        ex->caller = &(caller){SCOPE_WRITE};
        ck_assert(api_route(ex) == OK && !api_answer_now(ex));
        api_answer_later(ex);
        EVENTUALLY(atomic_exchange(&answered, false));
        ck_assert_uint_eq(ex->code, 404);
        exchange_end(ex);
    }
    for (size_t i = 0; i < LONG_REQUESTS; i++)
        sem_post(&gate);
    engine_stop(&core);
}

static atomic_bool written;

static void *read_until_written(void *key) {
    ctx cx = {.budget = &core.budget};
    while (!atomic_load(&written)) {
        BUFFER(bytes, &cx);
        status_ignore(versions_get(&cx, &core.models.versions, *(int64_t *)key, 0, &bytes));
    }
    return NULL;
}

TEST(reads_that_never_pause_do_not_let_the_log_grow) {
    start_engine(100 * MIB);
    const version_store *s = &core.models.versions;
    span piece = {NEW(char, 3 * MIB), 3 * MIB};
    int64_t key;
    transaction reserving;
    MUST(transaction_begin(test_cx, s->db, DEFERRED, &reserving));
    MUST(versions_new_key(test_cx, &reserving, &key));
    MUST(transaction_commit(test_cx, &reserving));
    MUST(versions_put(test_cx, s, key, 0, piece));
    pthread_t readers[2];
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        pthread_create(&readers[i], NULL, read_until_written, &key);
    for (size_t record = 1; record <= 60; record++)
        MUST(versions_put(test_cx, s, key, record, (span){piece.data, MIB / 2}));
    atomic_store(&written, true);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        pthread_join(readers[i], NULL);
    struct stat log;
    ck_assert_int_eq(stat(format("%s/catalog.db-wal", core.options.folder), &log), 0);
    ck_assert_int_lt(log.st_size, 10 * MIB); /* a checkpoint is due at 8 */
    engine_stop(&core);
}

TEST(surveying_a_cache_may_evict_from_it) {
    start_engine(MIB);
    entry *e;
    ctx cx = {.budget = &core.budget};
    MUST(entry_create(&cx, &e));
    ck_assert_ptr_nonnull(arena_allocate(&cx, &e->memory, MIB - 128, false));
    cache_link(&core.models.cache, e, REF_NUMBERED, cache_changes(&core.models.cache));
    entry_release(e);
    MUST(repository_refresh(&cx, &core.models));
    ck_assert_ptr_null(core.models.cache.entries);
    engine_stop(&core);
}
