/* A worker's run of one job: fetching its request and tables, and saying how each task ended. */
#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/data/table_parts.h"
#include "core/jobs/job_kinds.h"
#include "server/worker.h"

/* How long a job stays prepared while the worker waits for its next task. */
static const double LINGER_SECONDS = 2;

enum { PATH_SIZE = 128 };

typedef struct {
    runner *runner;
    size_t source, part;
} table_part;

static status fetch_record(ctx *cx, const void *context, size_t record, buffer *bytes) {
    const table_part *p = context;
    char path[PATH_SIZE];
    text_format(path, sizeof path, "/v1/tasks/%zu/table?source=%zu&part=%zu&record=%zu",
                p->runner->source.task.id, p->source, p->part, record);
    return writer_insist(cx, &p->runner->client, path, (span){0}, bytes);
}

static status fetch_table(ctx *cx, runner *r, size_t source, size_t count, entry *into) {
    SCRATCH(tmp, cx);
    table_part *parts = TRY_NEW(cx, tmp, table_part, count);
    record_io *records = TRY_NEW(cx, tmp, record_io, count);
    for (size_t i = 0; i < count; i++) {
        parts[i] = (table_part){r, source, i};
        records[i] = (record_io){.get = fetch_record, .context = &parts[i]};
    }
    table *loaded = TRY_NEW(cx, &into->memory, table, 1);
    into->value = loaded;
    TRY(table_load_parts(cx, records, count, &into->memory, loaded));
    log_line(LOG_INFO, "Fetched a table of %zu rows.", loaded->rows);
    return json_check_whole(cx);
}

static void release_entry(void *e) {
    entry_release(e);
}

static status open_table(ctx *cx, runner *r, const cJSON *tables, size_t source, arena *holder,
                         const table **out) {
    worker *w = r->worker;
    const cJSON *wanted = cJSON_GetArrayItem(tables, (int)source);
    const char *key = json_text(wanted, "key");
    double parts = json_number(wanted, "parts");
    if (!key || !(parts >= 1 && parts <= UINT32_MAX))
        return source ? OK : fail(cx, E_DAMAGED, "The writer named no table for the job.");
    LOCK(&w->table_lock);
    entry *e = cache_find(&w->tables, key);
    if (!e)
        TRY(entry_create(cx, &e));
    TRY(arena_defer(cx, holder, release_entry, e));
    if (!e->value) {
        text_format(e->info.id, sizeof e->info.id, "%s", key);
        TRY(fetch_table(cx, r, source, (size_t)parts, e));
        cache_link(&w->tables, e, REF_NUMBERED, cache_changes(&w->tables));
    }
    *out = e->value;
    return OK;
}

static status prepare(ctx *cx, runner *r, arena *keep, const job_kind **kind, void **plan) {
    char path[PATH_SIZE];
    text_format(path, sizeof path, "/v1/tasks/%zu/job", r->source.task.id);
    BUFFER(text, cx);
    cJSON *job;
    TRY(writer_insist(cx, &r->client, path, (span){0}, &text));
    TRY(json_parse(cx, buffer_span(&text), &job));
    TRY(json_keep(cx, keep, job));
    const cJSON *live = json_get(job, "live"), *request = json_get(job, "request");
    if (!(*kind = job_kind_find(json_text(job, "kind"))) || !cJSON_IsObject(request))
        return fail(cx, E_DAMAGED, "The writer sent a job that this worker does not know.");
    training_data data = {.live = cJSON_IsObject(live) ? live : NULL};
    TRY(open_table(cx, r, json_get(job, "tables"), 0, keep, &data.data));
    TRY(open_table(cx, r, json_get(job, "tables"), 1, keep, &data.test));
    return (*kind)->prepare(cx, request, data, keep, plan);
}

static status exchange_task(ctx *cx, task_source *source, const task_outcome *outcome) {
    runner *r = (runner *)source;
    TRY(runner_hand_in(cx, r, outcome));
    for (double until = clock_seconds() + LINGER_SECONDS; clock_seconds() < until;)
        if (!runner_take_task(r) || source->task.id)
            break;
    return OK;
}

static status read_fits(ctx *cx, task_source *source, size_t loop, size_t first, buffer *out) {
    char path[PATH_SIZE];
    text_format(path, sizeof path, "/v1/tasks/%zu/fits?loop=%zu&first=%zu", source->task.id, loop, first);
    return writer_insist(cx, &((runner *)source)->client, path, (span){0}, out);
}

static status save_output(ctx *cx, runner *r, buffer *result, buffer *exported) {
    SCRATCH(plan_memory, cx);
    SCRATCH(model_memory, cx);
    const job_kind *kind;
    void *plan;
    TRY(prepare(cx, r, plan_memory, &kind, &plan));
    CLEANUP(job_output_free) job_output output = {0};
    TRY(tasks_run(cx, &r->source, kind, plan, model_memory, &output));
    if (output.result)
        TRY(json_write_whole(cx, output.result, result));
    if (output.model)
        TRY(model_save(cx, output.model, exported));
    return json_check_whole(cx);
}

static status run_to_the_end(ctx *cx, runner *r) {
    BUFFER(result, cx);
    BUFFER(exported, cx);
    TRY(save_output(cx, r, &result, &exported));
    return runner_hand_in(
        cx, r, &(task_outcome){OUTCOME_FINISHED, .result = buffer_span(&result), buffer_span(&exported)});
}

static status attempt(ctx *cx, runner *r) {
    memory_account account = {.is_job = true};
    USE_ACCOUNT(&account);
    WARNINGS(warnings);
    ctx own = *cx;
    own.warnings = &warnings;
    status result = run_to_the_end(&own, r);
    return ctx_adopt(cx, &own, result == OK || json_check_whole(&own) == OK ? result : E_MEMORY);
}

/* An error that is the worker's own trouble does not fail the job. */
static outcome_kind classify(runner *r, status error) {
    if (error == E_CANCELLED || error == E_UNAUTHORIZED || error == E_FORBIDDEN)
        return OUTCOME_RETURNED;
    if (error != E_MEMORY)
        return OUTCOME_FAILED;
    return runner_blames_crowding(r)    ? OUTCOME_RETURNED
           : r->source.task.last_resort ? OUTCOME_FAILED
                                        : OUTCOME_TOO_SMALL;
}

void runner_run_job(runner *r) {
    worker *w = r->worker;
    r->source = (task_source){r->source.task, exchange_task, read_fits};
    atomic_store(&r->control.progress, 0);
    ctx cx = {.budget = &w->budget,
              .pool = w->pool,
              .control = &r->control,
              .progress_span = PROGRESS_BEFORE_STORING};
    cx.error.code = attempt(&cx, r);
    if (cx.error.code == OK || r->source.moved_on)
        return;
    task_outcome outcome = {classify(r, cx.error.code), .error = cx.error};
    log_line(LOG_INFO, "A task %s: %s", outcome.kind == OUTCOME_FAILED ? "failed" : "was given back",
             cx.error.message);
    cx.control = outcome.kind == OUTCOME_RETURNED ? NULL : cx.control;
    if (runner_hand_in(&cx, r, &outcome) != OK)
        runner_abandon(r);
}
