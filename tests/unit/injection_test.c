/* Fails the Nth allocation or write of whole requests, handled in this process. The quick run tries a few N
 * for each; `make test-injection` tries every one. */
#include <errno.h>
#include <semaphore.h>
#include <sqlite3.h>

#include "api/routes.h"
#include "core/base/log.h"
#include "tests/support/faults.h"

typedef enum { BUDGET, JSON_NODE, SQLITE_MEMORY, ONE_WRITE, LATER_WRITES } fault_kind;

static const char *const FAULT_NAMES[] = {"a charge to the budget", "a JSON allocation",
                                          "an SQLite allocation", "one write", "every write from one on"};

static fault_kind kind;
static atomic_bool armed;
static atomic_long countdown, live_json_blocks;

static bool strikes(fault_kind wanted) {
    if (kind != wanted || !atomic_load(&armed))
        return false;
    long left = atomic_fetch_sub(&countdown, 1);
    return wanted == LATER_WRITES ? left <= 1 : left == 1;
}

static void *faulty_json_allocate(size_t bytes) {
    void *block = strikes(JSON_NODE) ? NULL : json_allocate(bytes);
    atomic_fetch_add(&account_current()->json_losses, !block);
    atomic_fetch_add(&live_json_blocks, block != NULL);
    return block;
}

static void counted_json_deallocate(void *block) {
    atomic_fetch_sub(&live_json_blocks, block != NULL);
    json_deallocate(block);
}

static sqlite3_mem_methods sound_memory;

static void *faulty_malloc(int bytes) {
    return strikes(SQLITE_MEMORY) ? NULL : sound_memory.xMalloc(bytes);
}

static void *faulty_realloc(void *block, int bytes) {
    return strikes(SQLITE_MEMORY) ? NULL : sound_memory.xRealloc(block, bytes);
}

static int write_error(void) {
    return strikes(ONE_WRITE) ? EIO : strikes(LATER_WRITES) ? ENOSPC : 0;
}

static ssize_t faulty_pwrite(int file, const void *bytes, size_t count, off_t offset) {
    int error = write_error();
    if (!error)
        return pwrite(file, bytes, count, offset);
    errno = error;
    return -1;
}

static ssize_t faulty_write(int file, const void *bytes, size_t count) {
    int error = write_error();
    if (!error)
        return write(file, bytes, count);
    errno = error;
    return -1;
}

static void install_faults(void) {
    cJSON_InitHooks(&(cJSON_Hooks){faulty_json_allocate, counted_json_deallocate});
    sqlite3_shutdown();
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sound_memory);
    sqlite3_mem_methods faulty = sound_memory;
    faulty.xMalloc = faulty_malloc;
    faulty.xRealloc = faulty_realloc;
    ck_assert_int_eq(sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty), SQLITE_OK);
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    vfs->xSetSystemCall(vfs, "write", (sqlite3_syscall_ptr)faulty_write);
    vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)faulty_pwrite);
    vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)faulty_pwrite);
}

static engine core;
static service api = {.engine = &core, .max_upload = GIB};
static span exported;
static sem_t answered;

/* "METHOD /path?query", and a body with ' for ". */
typedef struct {
    const char *line, *body;
} call;

typedef struct {
    unsigned code;
    span body;
} answer;

static const char *no_header(const exchange *ex, const char *name) {
    return NULL;
}

static void post_answered(exchange *ex) {
    sem_post(&answered);
}

static const char *next_word(span *rest, char separator) {
    span word;
    return span_split(rest, separator, &word) ? format("%.*s", (int)word.size, word.data) : NULL;
}

static void read_line(exchange *ex, const char *line) {
    span rest = span_of(line);
    ex->method = next_word(&rest, ' ');
    span path = span_of(next_word(&rest, '?') + 1);
    while ((ex->segments[ex->segment_count] = next_word(&path, '/')))
        ex->segment_count++;
    ex->query_text = cJSON_CreateObject();
    for (const char *key; (key = next_word(&rest, '='));)
        json_set_text(ex->query_text, key, next_word(&rest, '&'));
}

static bool is_idle(void) {
    LOCK(&core.jobs.ending_lock);
    LOCK(&core.jobs.lock);
    return core.jobs.unfinished + core.jobs.running == 0 && !atomic_load(&core.catch_up_queued);
}

/* Leaves nothing cached, so the next request loads what it needs. `*nth` is counted down. */
static answer handle_with_fault(call c, long *nth) {
    exchange ex = {.header = no_header, .finished = post_answered, .caller = &(caller){SCOPE_WRITE}};
    exchange_start(&ex, &api);
    USE_ACCOUNT(&ex.account);
    read_line(&ex, c.line);
    ex.body = strstr(c.line, "/import") ? exported : span_of(quoted("%s", c.body ? c.body : ""));
    atomic_long *counter = kind == BUDGET ? &core.budget.refuse_in : &countdown;
    atomic_store(counter, *nth);
    atomic_store(&armed, *nth > 0);
    status routed = api_route(&ex);
    if (routed != OK) {
        reply_failure(&ex, routed);
    } else if (!api_answer_now(&ex)) {
        api_answer_later(&ex);
        sem_wait(&answered);
    }
    while (!is_idle())
        usleep(50);
    shadows_flush(&core.shadows); /* as their threads would */
    status_ignore(prediction_log_flush(&(ctx){0}, &core.predictions));
    atomic_store(&armed, false);
    *nth = atomic_exchange(counter, 0);
    MUST(prediction_log_flush(test_cx, &core.predictions));
    answer a = {ex.code, keep_contents(&ex.reply)};
    cJSON_Delete(ex.query_text);
    exchange_end(&ex);
    repository_stop(&core.models);
    repository_stop(&core.datasets);
    return a;
}

static answer handle(call c) {
    return handle_with_fault(c, &(long){0});
}

static void must_handle(call c) {
    answer a = c.line ? handle(c) : (answer){200};
    ck_assert_msg(a.code < 300, "%s: %s", c.line, a.body.data);
}

static void drop_what_varies(cJSON *json) {
    for (const char *const *key =
             LIST("id", "version", "start", "created_at", "started_at", "finished_at", "fit_seconds");
         *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(json, *key);
    for (cJSON *child = json->child; child; child = child->next)
        drop_what_varies(child);
}

static const char *essence(answer a) {
    JSON_OWNED *json = cJSON_Parse(a.body.data);
    if (!json)
        return format("%u, %zu bytes", a.code, a.body.size);
    drop_what_varies(json);
    return format("%u %s", a.code, json_string(json));
}

typedef struct {
    call call;
    const char *probe; /* shows whether the change was made; NULL if the call changes nothing */
    call undo[2];
} scenario;

#define TABLE "x,kind,y\n1,a,no\n2,b,no\n3,a,no\n4,,no\n5,b,yes\n,a,no\n7,b,yes\n8,a,yes\n9,b,yes\n6,a,yes\n"
#define RECIPE "'dataset':'base','target':'y','estimator':'LogisticRegression'"
#define IDENTIFIED_ROWS "id,x,kind\na,1,a\nb,5,b\nc,9,a\n"
#define OUTCOMES "id,y\na,no\nb,no\nc,yes\n"
#define NEW_DATASET                                                                                          \
    "GET /v1/datasets/new/rows", {                                                                           \
        { "DELETE /v1/datasets/new?all=true" }                                                               \
    }
#define NEW_MODEL                                                                                            \
    "GET /v1/models/new", {                                                                                  \
        { "DELETE /v1/models/new?all=true" }                                                                 \
    }

static const scenario scenarios[] = {
    {{"POST /v1/datasets?name=new&keep_last=1", TABLE},
     "GET /v1/datasets/new",
     {{"DELETE /v1/datasets/new?all=true"}}},
    {{"POST /v1/datasets?name=new", "[{'x':1,'k':'a'},{'x':2}]"}, NEW_DATASET},
    {{"POST /v1/datasets/base/transform", "{'name':'new','steps':[{'step':'OneHotEncoder'}]}"}, NEW_DATASET},
    {{"POST /v1/datasets/base/split", "{'test_size':0.5}"},
     "GET /v1/datasets",
     {{"DELETE /v1/datasets/base-train?all=true"}, {"DELETE /v1/datasets/base-test?all=true"}}},
    {{"POST /v1/models?wait=600", "{'name':'new'," RECIPE ",'steps':[{'step':'StandardScaler'}]}"},
     NEW_MODEL},
    {{"POST /v1/models/import?name=new"}, NEW_MODEL},
    {{"POST /v1/analyses?wait=600", "{'kind':'search','name':'new'," RECIPE ",'cv':2,'grid':{'C':[1,2]}}"},
     NEW_MODEL},
    {{"POST /v1/analyses?wait=600", "{'kind':'cross_validation'," RECIPE ",'cv':2}"}},
    {{"POST /v1/analyses?wait=600", "{'kind':'regression','dataset':'base','target':'x','features':['y']}"}},
    {{"POST /v1/analyses?wait=600",
      "{'kind':'regression','dataset':'base','target':'y','family':'binomial'}"}},
    {{"POST /v1/analyses?wait=600", "{'kind':'learning_curve'," RECIPE ",'cv':2,'train_sizes':[4,5]}"}},
    {{"POST /v1/models?wait=600", "{'name':'new','dataset':'base','target':'x','estimator':'BaggingRegressor'"
                                  ",'params':{'n_estimators':2}}"},
     NEW_MODEL},
    {{"GET /v1/models/base/boundary?x=x&y=kind&resolution=2"}},
    {{"GET /v1/models/base/threshold?cost_fp=1&cost_fn=2"}},
    {{"GET /v1/models/base/calibration"}},
    {{"GET /v1/datasets/base/correlations"}},
    {{"POST /v1/models/base@2/promote"}, "GET /v1/models/base/metrics", {{"POST /v1/models/base@1/promote"}}},
    {{"POST /v1/models/base/rollback"}, "GET /v1/models/base/metrics", {{"POST /v1/models/base@1/promote"}}},
    {{"POST /v1/models?wait=600", "{'name':'spare','promote':true," RECIPE ",'params':{'C':3}}"},
     "GET /v1/models/spare",
     {{"DELETE /v1/models/spare?all=true"}, {"POST /v1/models/import?name=spare"}}},
    {{"GET /v1/models/base/metrics?dataset=spare&unseen=true"}},
    {{"GET /v1/models/base/history"}},
    {{"DELETE /v1/models/spare?all=true"}, "GET /v1/models/spare", {{"POST /v1/models/import?name=spare"}}},
    {{"DELETE /v1/datasets/spare?all=true"},
     "GET /v1/datasets/spare/rows",
     {{"POST /v1/datasets?name=spare", TABLE}}},
    {{"POST /v1/datasets/spare/append?keep_last=1", TABLE},
     "GET /v1/datasets/spare/rows",
     {{"POST /v1/datasets?name=spare&keep_last=1", TABLE}}},
    {{"GET /v1/datasets/grown/rows"}},
    {{"DELETE /v1/datasets/grown?all=true"},
     "GET /v1/datasets/grown/rows",
     {{"POST /v1/datasets?name=grown", TABLE}, {"POST /v1/datasets/grown/append?keep_last=1", TABLE}}},
    {{"POST /v1/models/base/predict?keep=kind", "{'rows':[{'x':null,'kind':'c'}]}"}},
    {{"POST /v2/models/base/infer", "{'inputs':[{'name':'x','datatype':'FP64','shape':[1],'data':[1]},"
                                    "{'name':'kind','datatype':'BYTES','shape':[1],'data':['a']}]}"}},
    {{"POST /v1/models/logged/outcomes?id=id", "id,y\na,yes\nb,yes\nz,no\n"},
     "GET /v1/models/logged@2/confusion?on=live",
     {{"POST /v1/models/logged/outcomes?id=id", OUTCOMES}}},
    {{"GET /v1/models/logged/metrics?on=live&by=week"}},
    {{"POST /v1/analyses?wait=600", "{'kind':'compare','models':['logged','logged@2'],'on':'live'}"}},
    {{"POST /v1/models/base@2/shadow"}, "GET /v1/models/base/shadow", {{"DELETE /v1/models/base/shadow"}}},
    {{"POST /v1/models?wait=600&keep_last=1", "{'name':'champion','promote':'if_better'," RECIPE "}"}},
    {{"POST /v1/models/busy/predict?id=id", IDENTIFIED_ROWS}},
    {{"POST /v1/metrics", "{'actual':[0,1,1],'scores':[0.1,0.7,0.4]}"}},
    {{"GET /v1/models/base/confusion?on=train"}},
    {{"GET /v1/models/base/roc"}},
    {{"GET /v1/models/base/importance"}},
    {{"GET /v1/models/base/schema"}},
    {{"GET /v1/models/base/export"}},
    {{"GET /v1/models?name=base"}},
    {{"GET /v1/jobs?name=base"}},
    {{"GET /v1/datasets/base/columns/kind"}},
};

static const char *probe(const scenario *s) {
    return s->probe ? essence(handle((call){s->probe})) : "";
}

static void undo(const scenario *s) {
    must_handle(s->undo[0]);
    must_handle(s->undo[1]);
}

/* What the scenario gives with no fault. */
typedef struct {
    const char *before, *reply, *after;
} soundness;

static void assert_tidy(const char *where) {
    for (repository *c = &core.models; c; c = c == &core.models ? &core.datasets : NULL) {
        int64_t hidden;
        if (atomic_load(&c->needs_sweep))
            repository_sweep(c, &core.budget);
        MUST(versions_find_hidden(test_cx, &c->versions, INT64_MAX, &hidden));
        ck_assert_msg(!hidden && !c->staged_in_store && !c->pins, "%s: a %s is left", where, c->kind->noun);
    }
    ck_assert_msg(core.budget.used == 0, "%s: %zu bytes stay charged", where, (size_t)core.budget.used);
}

static bool names_the_cause(const char *error) {
    return strstr(error, kind < ONE_WRITE ? "memory" : "disk");
}

static void try_fault(const scenario *s, const soundness *sound, long nth) {
    const char *where = format("%s, failing %s at %ld", s->call.line, FAULT_NAMES[kind], nth);
    long blocks = live_json_blocks;
    answer a = handle_with_fault(s->call, &nth);
    /* A job whose failure could not be stored stays in memory until it can. */
    ck_assert_msg(live_json_blocks <= blocks || core.jobs.jobs, "%s leaks JSON", where);
    const char *state = probe(s), *reply = essence(a);
    bool made = !text_equal(state, sound->before);
    if (a.code < 300)
        ck_assert_msg(text_equal(reply, sound->reply), "%s: %.1500s\nis not %.1500s", where, reply,
                      sound->reply);
    else
        ck_assert_msg(a.body.data[0] == '{' && names_the_cause(a.body.data), "%s: %.1500s", where, reply);
    if (a.code < 300 || made)
        ck_assert_msg(text_equal(state, sound->after), "%s left %.1500s\nnot %.1500s", where, state,
                      sound->after);
    ck_assert_msg(a.code < 300 || !made || strstr(reply, "The change was made"), "%s hid a change: %.1500s",
                  where, reply);
    ck_assert_msg(!made || (a.code != 413 && a.code != 503), "%s invites a repeat: %.1500s", where, reply);
    if (made)
        undo(s);
    assert_tidy(where);
}

/* Returns how many faults it tried. */
static size_t try_scenario(const scenario *s, size_t most) {
    soundness sound = {.before = probe(s)};
    long left = LONG_MAX;
    answer a = handle_with_fault(s->call, &left);
    ck_assert_msg(a.code < 300, "%s: %s", s->call.line, a.body.data);
    sound.reply = essence(a);
    sound.after = probe(s);
    ck_assert(!s->probe || !text_equal(sound.before, sound.after));
    undo(s);
    size_t total = (size_t)(LONG_MAX - left), step = MAX(divide_up(total, most), 1), tried = 0;
    for (size_t nth = 1 + (size_t)(s - scenarios) * 7 % step; nth <= total; nth += step, tried++)
        try_fault(s, &sound, (long)nth);
    return tried;
}

static void stock(void) {
    must_handle((call){"POST /v1/datasets?name=grown", TABLE});
    must_handle((call){"POST /v1/datasets/grown/append?keep_last=1", TABLE});
    must_handle((call){"POST /v1/datasets?name=base", TABLE});
    must_handle((call){"POST /v1/datasets?name=spare", TABLE});
    must_handle((call){"POST /v1/models?wait=600", "{'name':'base'," RECIPE "}"});
    must_handle((call){"POST /v1/models?wait=600", "{'name':'base'," RECIPE ",'params':{'C':9}}"});
    exported = handle((call){"GET /v1/models/base/export"}).body;
    must_handle((call){"POST /v1/models/import?name=spare"});
    must_handle((call){"POST /v1/models/import?name=champion"});
    for (const char *const *name = LIST("logged", "busy"); *name; name++) {
        must_handle((call){format("POST /v1/models/import?name=%s", *name)});
        must_handle((call){format("POST /v1/models/import?name=%s", *name)});
        must_handle((call){format("POST /v1/models/%s@2/shadow", *name)});
    }
    must_handle((call){"POST /v1/models/logged/predict?id=id", IDENTIFIED_ROWS});
    must_handle((call){"POST /v1/models/logged/outcomes?id=id", OUTCOMES});
}

static void try_every_scenario(fault_kind wanted) {
    kind = wanted;
    install_faults();
    sem_init(&answered, 0, 0);
    log_set_level(LOG_ERROR);
    const char *folder = temporary_folder();
    MUST(engine_start(
        test_cx,
        (engine_options){
            .folder = folder, .workers = 1, .memory = GIB, .keep_predictions = 1, .max_predictions = GIB},
        &core));
    stock();
    size_t tried = 0;
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        tried += try_scenario(&scenarios[i], test_size("INJECTIONS", 3));
    engine_stop(&core);
    ck_assert_uint_gt(tried, 0);
    ck_assert_int_eq(live_json_blocks, 0);
    ck_assert_int_eq(sqlite3_memory_used(), 0);
    assert_integrity(folder);
    report("INJECTIONS", "Failed %s %zu times", FAULT_NAMES[kind], tried);
}

TEST(a_refused_charge_is_a_clean_error) {
    try_every_scenario(BUDGET);
}

TEST(a_lost_json_node_is_a_clean_error) {
    try_every_scenario(JSON_NODE);
}

TEST(a_failed_sqlite_allocation_is_a_clean_error) {
    try_every_scenario(SQLITE_MEMORY);
}

TEST(one_failed_write_is_a_clean_error) {
    try_every_scenario(ONE_WRITE);
}

TEST(a_disk_that_fills_at_any_write_is_a_clean_error) {
    try_every_scenario(LATER_WRITES);
}
