/* A kill cannot show whether a change would survive a power cut, so these count SQLite's syncs. */
#include <semaphore.h>
#include <sys/syscall.h>

#include "api/routes.h"
#include "tests/support/serving.h"

static atomic_size_t syncs;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is a reserved one */
int fdatasync(int file) {
    atomic_fetch_add(&syncs, 1);
    return (int)syscall(SYS_fdatasync, file);
}

static engine core;
static sem_t answered;

static const char *no_header(const exchange *ex, const char *name) {
    return NULL;
}

static void post_answered(exchange *ex) {
    sem_post(&answered);
}

static size_t syncs_in_post(const char *resource, const char *query, const char *body, unsigned code) {
    service api = {.engine = &core, .max_upload = MIB};
    JSON_OWNED *query_text = cJSON_Parse(quoted("%s", query));
    exchange ex = {.method = "POST",
                   .segments = {"v1", resource},
                   .segment_count = 2,
                   .query_text = query_text,
                   .body = span_of(quoted("%s", body)),
                   .header = no_header,
                   .finished = post_answered,
                   .caller = &(caller){SCOPE_WRITE}};
    size_t before = atomic_load(&syncs);
    exchange_start(&ex, &api);
    ck_assert(api_route(&ex) == OK);
    api_answer_later(&ex);
    sem_wait(&answered);
    ck_assert_uint_eq(ex.code, code);
    exchange_end(&ex);
    return atomic_load(&syncs) - before;
}

TEST(a_change_is_synced_once_before_it_is_acknowledged) {
    sem_init(&answered, 0, 0);
    MUST(engine_start(test_cx, (engine_options){.folder = temporary_folder(), .workers = 1, .memory = GIB},
                      &core));
    ck_assert_uint_eq(syncs_in_post("datasets", "{'sample':'iris'}", "", 201), 1);
    ck_assert_uint_eq(syncs_in_post("models", "{'wait':'50'}", IRIS_TRAINING, 200), 1);
    atomic_store(&core.jobs.stopping, true); /* so that the next jobs stay queued */
    ck_assert_uint_eq(syncs_in_post("models", "{}", IRIS_TRAINING, 202), 1);
    ck_assert_uint_eq(syncs_in_post("models", "{'wait':'0.01'}", IRIS_TRAINING, 202), 1);
    engine_stop(&core);
}
