#include "tests/fuzz/harness.h"

#include <ctype.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#include "core/io/read.h"
#include "core/math/linalg.h"
#include "core/math/simd.h"

/* Deadlines count CPU time, so a busy or paused machine raises no false alarm. */
enum { TICK_MICROSECONDS = 20000, TICKS_TO_CANCEL = 5, TICKS_TO_ABORT = 500 };

static engine fuzz_engine = {
    .budget.limit = 32 * MIB, .options.role = STORE_IN_MEMORY, .drift.budget = &fuzz_engine.budget};
static budget roomy_budget = {.limit = SIZE_MAX / 2};
static control deadline;
static warning_list warnings = {.lock = PTHREAD_MUTEX_INITIALIZER};
static atomic_int ticks;
static atomic_bool running, may_cancel;

ctx *fuzz_cx = &(ctx){.budget = &fuzz_engine.budget, .control = &deadline, .warnings = &warnings};
ctx *roomy_cx = &(ctx){.budget = &roomy_budget};
arena *fuzz_memory = &(arena){.budget = &fuzz_engine.budget, .lock = PTHREAD_MUTEX_INITIALIZER};
static arena lasting = {.budget = &roomy_budget, .lock = PTHREAD_MUTEX_INITIALIZER};

static table shop, words;
static model *models[KNOWN_MODELS];

void report_finding(const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FINDING: %s\n", text);
    abort();
}

static bool is_text(const char *text) {
    return text_valid_length(span_of(text)) == strlen(text);
}

bool succeeds(const ctx *cx, status result) {
    const failure *error = &cx->error;
    if (result == E_INTERNAL ||
        (result != OK && !(error->message[0] && is_text(error->message) && is_text(error->field))))
        report_finding("a bad error, %s: \"%s\"", status_name(result), error->message);
    return result == OK;
}

void require_json(span text) {
    JSON_OWNED *parsed = NULL;
    if (json_parse(roomy_cx, text, &parsed) == E_MALFORMED)
        report_finding("%s In: %.*s", roomy_cx->error.message, (int)text.size, text.data);
}

const table *known_table(const char *name) {
    return text_equal(name, "words") ? &words : &shop;
}

const model *known_model(size_t which) {
    return models[which];
}

cJSON *options_from(span line) {
    enum { LONGEST_LINE = 512 };
    if (line.size >= LONGEST_LINE || text_valid_length(line) < line.size)
        return NULL;
    cJSON *options = cJSON_CreateObject();
    for (span item, key; span_split(&line, '&', &item);) {
        char name[LONGEST_LINE], value[LONGEST_LINE];
        if (!span_split(&item, '=', &key) || !key.size)
            continue;
        text_format(name, sizeof name, "%.*s", (int)key.size, key.data);
        text_format(value, sizeof value, "%.*s", (int)item.size, item.size ? item.data : "");
        json_set_text(options, name, value);
    }
    return succeeds(fuzz_cx, json_keep(fuzz_cx, fuzz_memory, options)) ? options : NULL;
}

bool message_from(span input, message *out) {
    span line;
    if (!span_split(&input, '\n', &line) || !input.data)
        return false;
    *out = (message){options_from(line), input};
    return out->options;
}

typedef struct {
    exchange exchange; /* first, so that header_of can find the rest */
    const cJSON *options;
} call;

static const char *header_of(const exchange *ex, const char *name) {
    return json_text(((const call *)ex)->options, name);
}

static status answer(exchange *ex, const char *path, const cJSON *options) {
    span segment;
    for (span rest = span_of(path + 1); span_split(&rest, '/', &segment);)
        TRY(arena_text(&ex->cx, &ex->memory, segment.data, segment.size, &ex->segments[ex->segment_count++]));
    TRY(json_keep(&ex->cx, &ex->memory, ex->query_text = cJSON_CreateObject()));
    const cJSON *item;
    cJSON_ArrayForEach(item, options)
        if (!isupper((uint8_t)item->string[0]))
            json_set_text(ex->query_text, item->string, item->valuestring);
    TRY(api_route(ex));
    TRY(ex->route->endpoint->handle(ex));
    for (size_t before = SIZE_MAX; ex->continue_reply && before != ex->reply.size;) {
        before = ex->reply.size;
        TRY(ex->continue_reply(ex));
    }
    return buffer_status(&ex->cx, &ex->reply);
}

void call_route(const model *m, const char *path, message request) {
    static service shared = {.engine = &fuzz_engine, .max_upload = MIB};
    call c = {.options = request.options};
    exchange *ex = &c.exchange;
    exchange_start(ex, &shared);
    ex->cx.control = &deadline;
    ex->method = request.body.data ? "POST" : "GET";
    ex->header = header_of;
    ex->body = request.body;
    ex->caller = &(caller){.granted = SCOPE_READ};
    ex->subject = &(entry){.value = m, .info = {.id = "m@1", .name = "m", .version = 1}};
    if (succeeds(&ex->cx, answer(ex, path, request.options))) {
        if (text_equal(ex->content_type, "application/json"))
            require_json(buffer_span(&ex->reply));
        else if (span_starts(span_of(ex->content_type), "text/"))
            REQUIRE(text_valid_length(buffer_span(&ex->reply)) == ex->reply.size);
    }
    exchange_end(ex);
}

static void read_known_table(const char *path, table *out) {
    static char text[16384];
    FILE *file = fopen(path, "rb");
    if (!file)
        report_finding("%s is missing. Run the fuzzers from the repository's root.", path);
    span contents = {text, fread(text, 1, sizeof text, file)};
    fclose(file);
    MUST(table_read(roomy_cx, contents, &(read_options){0}, &lasting, out));
}

static model *train_known_model(const char *text) {
    cJSON *request;
    training plan;
    model *trained;
    MUST(json_parse(roomy_cx, span_of(text), &request));
    MUST(json_keep(roomy_cx, &lasting, request));
    training_data data = {known_table(json_text(request, "dataset"))};
    MUST(training_prepare(roomy_cx, request, data, &lasting, &plan));
    MUST(training_run(roomy_cx, &plan, &lasting, &trained));
    return trained;
}

static void tick(int signal_number) {
    int spent = running ? ++ticks : 0;
    if (may_cancel && spent >= TICKS_TO_CANCEL)
        deadline.cancelled = true;
    if (spent == TICKS_TO_ABORT)
        abort(); /* the stack in libFuzzer's report shows the loop that would not end */
}

void allow_cancelling(void) {
    may_cancel = true;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    MUST(linalg_start(roomy_cx));
    read_known_table("tests/fixtures/shop.csv", &shop);
    read_known_table("tests/fixtures/words.libsvm", &words);
    models[MIXED_MODEL] =
        train_known_model("{\"dataset\":\"shop\",\"target\":\"sold\",\"estimator\":\"LogisticRegression\","
                          "\"features\":[\"size\",\"colour\",\"day\"]}");
    models[NUMERIC_MODEL] = train_known_model("{\"dataset\":\"shop\",\"target\":\"price\",\"estimator\":"
                                              "\"Ridge\",\"features\":[\"size\",\"count\"]}");
    models[SPARSE_MODEL] =
        train_known_model("{\"dataset\":\"words\",\"target\":\"label\",\"estimator\":\"LinearSVC\"}");
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    struct timeval interval = {.tv_usec = TICK_MICROSECONDS};
    return setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Any property of the input that mutation changes will do to share it out among the vector widths. */
    simd_in_use = (simd_level)(size % (simd_supported() + 1));
    ticks = 0;
    deadline.cancelled = may_cancel = false;
    fuzz_cx->error = (failure){0};
    running = true;
    fuzz_one((span){(const char *)data, size});
    running = false;
    arena_free(fuzz_memory);
    warnings_free(&warnings);
    REQUIRE(fuzz_engine.budget.used == 0);
    return 0;
}
