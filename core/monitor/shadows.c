#include "core/monitor/shadows.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/io/read.h"
#include "core/monitor/prediction_ids.h"
#include "core/pipeline/model.h"
#include "core/store/shadow_marks.h"

/* A shadow that cannot read one request seldom can the next, so the log is told only this often. */
static const double COMPLAINT_SECONDS = 60;

typedef struct shadow_task {
    struct shadow_task *next;
    arena memory; /* holds the task itself too */
    shadow_request request;
    size_t count;
    version_info versions[MAX_SHADOWS];
} shadow_task;

static status read_marks(ctx *cx, shadows *s) {
    LOCK(&s->refresh_lock);
    unsigned changes = cache_changes(&s->log->models->cache);
    USE_ACCOUNT(&(memory_account){0});
    CLEANUP(buffer_free) buffer marked = {.budget = &s->marks_budget};
    TRY(shadow_marks_list(cx, s->log->models->versions.db, NULL, &marked));
    s->refreshed_changes = changes;
    LOCK(&s->lock);
    SWAP(marked, s->marked);
    return OK;
}

static status store_mark(ctx *cx, repository *models, const char *ref, bool is_shadow) {
    LOCK(&models->lock);
    version_info info;
    TRY(repository_resolve(cx, models, ref, &info));
    if (is_shadow && info.promoted)
        return fail(cx, E_CONFLICT, "%s is the live version. Name another one, as in %s@latest.", info.id,
                    info.name);
    BUFFER(marked, cx);
    TRY(shadow_marks_list(cx, models->versions.db, info.name, &marked));
    if (is_shadow && !shadow_marks_include(&marked, &info) && marked.size / sizeof info >= MAX_SHADOWS)
        return fail(cx, E_CONFLICT, "%s already has %d shadows. End one with DELETE first.", info.name,
                    MAX_SHADOWS);
    TRY(shadow_marks_set(cx, models->versions.db, &info, is_shadow));
    cache_invalidate(&models->cache, info.name, NULL); /* so that shadows_tend reads the marks if we cannot */
    return OK;
}

status shadows_set(ctx *cx, shadows *s, const char *ref, bool is_shadow) {
    TRY(store_mark(cx, s->log->models, ref, is_shadow));
    status_ignore(read_marks(cx, s));
    return OK;
}

static size_t find_shadows(shadows *s, const version_info *live, version_info out[static MAX_SHADOWS]) {
    LOCK(&s->lock);
    const version_info *marked = (const version_info *)s->marked.data;
    size_t total = s->marked.size / sizeof *marked, at = 0, count = 0;
    for (size_t end = total; at < end;) {
        size_t middle = (at + end) / 2;
        if (strcmp(marked[middle].name, live->name) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < total && count < MAX_SHADOWS && text_equal(marked[at].name, live->name); at++)
        if (marked[at].key != live->key) /* the marks can be a moment behind a promotion */
            out[count++] = marked[at];
    return count;
}

static status copy_text(ctx *cx, arena *keep, const char **text) {
    return *text ? arena_text(cx, keep, *text, strlen(*text), text) : OK;
}

/* Makes the request point only into `keep`. */
static status detach_request(ctx *cx, arena *keep, shadow_request *r) {
    read_options *o = &r->reading;
    r->live = NULL;
    o->like = NULL;
    o->body = NULL;
    const char **texts[] = {&r->dataset, &o->encoding, &o->na, &o->columns, &o->types, &o->sheet};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(copy_text(cx, keep, texts[i]));
    param_value *values[] = {&o->header, &o->units, &o->skip, &o->footer};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i]->json = NULL;
    TRY(arena_text(cx, keep, r->ids.data, r->ids.size, &r->ids.data));
    return arena_text(cx, keep, r->body.data, r->body.size, &r->body.data);
}

static bool has_room(shadows *s) {
    LOCK(&s->lock);
    return s->queued_bytes < s->log->budget->limit / QUEUE_SHARE;
}

static status enqueue(ctx *cx, shadows *s, const shadow_task *wanted) {
    SCRATCH(memory, cx);
    shadow_task *task = TRY_COPY(cx, memory, shadow_task, wanted, 1);
    TRY(detach_request(cx, memory, &task->request));
    task->memory = arena_make(cx->budget);
    arena_absorb(&task->memory, memory);
    LOCK(&s->lock);
    *(s->oldest ? &s->newest->next : &s->oldest) = task;
    s->newest = task;
    s->queued_bytes += task->memory.bytes;
    return OK;
}

void shadows_submit(shadows *s, const shadow_request *request) {
    shadow_task task = {.request = *request};
    if (!request->records || !(task.count = find_shadows(s, request->live, task.versions)))
        return;
    if (has_room(s) && enqueue(&(ctx){.budget = s->log->budget}, s, &task) == OK)
        return;
    for (size_t i = 0; i < task.count; i++)
        prediction_log_count_dropped(s->log, &task.versions[i], request->at_ms, request->records);
}

static status read_rows(ctx *cx, shadows *s, const shadow_request *r, const table *schema, arena *keep,
                        table *out, row_fault **faults) {
    if (r->dataset) {
        const entry *dataset;
        TRY(repository_open(cx, s->datasets, r->dataset, keep, &dataset));
        *out = *(const table *)dataset->value;
        *faults = TRY_NEW(cx, keep, row_fault, out->rows);
        return OK;
    }
    read_options options = r->reading;
    options.like = schema;
    options.marks_faults = true;
    row_source source;
    TRY(source_open(cx, r->body, &options, &schema->names, keep, &source, &(cJSON *){0}));
    if (!source.scan || source.rows != r->rows)
        return fail(cx, E_INVALID, "It finds other rows in the body than the live version did.");
    *faults = source.faults;
    return columns_read(cx, &source, keep, out);
}

/* The outputs of a row that cannot be read are NaN. */
static status predict_readable(ctx *cx, const pipeline *p, const table *given, row_fault *faults, arena *keep,
                               double **out) {
    table bound;
    TRY(inputs_bind_marking(cx, &p->inputs, given, faults, keep, &bound));
    size_t width = output_width(&p->format), count = 0;
    uint32_t *readable = TRY_RAW(cx, keep, uint32_t, given->rows);
    for (uint32_t row = 0; row < given->rows; row++)
        if (!faults[row])
            readable[count++] = row;
    double *outputs = *out = TRY_RAW(cx, keep, double, given->rows * width);
    TRY(pipeline_predict(cx, p, &bound, (row_set){.index = readable, .count = count}, outputs));
    for (size_t row = given->rows; row-- > 0;) {
        count -= !faults[row];
        for (size_t k = 0; k < width; k++)
            outputs[row * width + k] = faults[row] ? NAN : outputs[count * width + k];
    }
    return OK;
}

static status score(ctx *cx, shadows *s, const shadow_request *r, const version_info *version,
                    size_t *recorded) {
    SCRATCH(tmp, cx);
    const entry *loaded;
    table given;
    row_fault *faults = NULL;
    double *outputs;
    TRY(repository_open(cx, s->log->models, version->id, tmp, &loaded));
    const pipeline *p = &((const model *)loaded->value)->pipeline;
    TRY(read_rows(cx, s, r, &p->inputs.schema, tmp, &given, &faults));
    TRY(predict_readable(cx, p, &given, faults, tmp, &outputs));
    prediction_batch batch = {*version, r->at_ms, .width = output_width(&p->format)};
    TRY(ids_fill_batch(cx, r->ids, outputs, r->rows, tmp, &batch));
    prediction_log_submit(s->log, &batch);
    *recorded = batch.count;
    return OK;
}

static void run_task(shadows *s, const shadow_task *task) {
    const shadow_request *r = &task->request;
    for (const version_info *version = task->versions; version < task->versions + task->count; version++) {
        ctx cx = {.budget = s->log->budget};
        size_t recorded = 0;
        status scored = score(&cx, s, r, version, &recorded);
        if (recorded < r->records)
            prediction_log_count_dropped(s->log, version, r->at_ms, r->records - recorded);
        if (scored == OK || clock_seconds() < s->next_complaint)
            continue;
        s->next_complaint = clock_seconds() + COMPLAINT_SECONDS;
        /* The message could quote a cell, and the log is no place for users' rows. */
        log_line(LOG_WARNING, "The shadow %s could not score a request (%s). Send it one to see why.",
                 version->id, status_name(scored));
    }
}

static shadow_task *take_tasks(shadows *s) {
    LOCK(&s->lock);
    shadow_task *oldest = s->oldest;
    s->oldest = s->newest = NULL;
    return oldest;
}

static void free_task(shadows *s, shadow_task *task) {
    SCRATCH(memory, s->log);
    arena_absorb(memory, &task->memory);
    LOCK(&s->lock);
    s->queued_bytes -= memory->bytes;
}

void shadows_flush(shadows *s) {
    FAIR_LOCK(&s->scoring_lock);
    for (shadow_task *task = take_tasks(s), *next; task; task = next) {
        USE_ACCOUNT(&(memory_account){0});
        next = task->next;
        run_task(s, task);
        free_task(s, task);
    }
}

static bool marks_may_be_stale(shadows *s) {
    LOCK(&s->refresh_lock);
    return s->refreshed_changes != cache_changes(&s->log->models->cache);
}

static void refresh_and_score(void *argument) {
    shadows *s = argument;
    if (marks_may_be_stale(s))
        status_ignore(read_marks(&(ctx){.budget = s->log->budget}, s));
    shadows_flush(s);
    atomic_store(&s->busy, false);
}

void shadows_tend(shadows *s) {
    if (!s->thread || atomic_exchange(&s->busy, true))
        return;
    s->work = (pool_work){.run = refresh_and_score, .argument = s};
    pool_submit(s->thread, &s->work);
}

status shadows_start(ctx *cx, shadows *s) {
    s->scoring_lock = (fair_lock)FAIR_LOCK_INITIALIZER;
    s->marks_budget.limit = s->log->budget->limit;
    if (!s->log->db && !s->log->outbox)
        return OK;
    s->refreshed_changes = UINT_MAX; /* a replica may have no catalog yet, so its thread reads the marks */
    if (s->log->db)
        TRY(read_marks(cx, s));
    return pool_start(cx, (pool_options){"fitd-shadow", 1, 1, .background = true}, &s->thread);
}

void shadows_stop(shadows *s) {
    pool_stop(s->thread);
    if (s->thread)
        shadows_flush(s);
    buffer_free(&s->marked);
}
