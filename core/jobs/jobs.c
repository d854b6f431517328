#include "core/jobs/jobs.h"

#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/log.h"

/* A job that was running at this many crashes is taken to be their cause. */
enum { MAX_STARTS = 5 };

enum { DATA, TEST_DATA, SOURCES };

typedef struct job {
    struct job *next;
    job_queue *queue;
    job_record record;
    const job_kind *kind;
    cJSON *request;
    pin pins[SOURCES];
    pool_work work;
    control control;
    warning_list warnings;
    arena plan_memory;
    void *plan; /* NULL until prepared */
    double queued_at;
    _Atomic double started_at; /* by clock_seconds; 0 until then */
    bool ended;
    /* An ending that could not be stored, as on a full disk, is kept here and shown in its place. */
    bool unrecorded;
    failure error;
} job;

static bool has_started(const job *j) {
    return atomic_load(&j->started_at) > 0;
}

static void drop_plan(job *j) {
    arena_free(&j->plan_memory);
    warnings_free(&j->warnings);
    j->plan = NULL;
}

static void unpin(job *j) {
    for (size_t i = 0; i < SOURCES; i++)
        collection_unpin(j->queue->datasets, &j->pins[i]);
}

static void free_job(job **owned) {
    job *j = *owned;
    if (!j)
        return;
    unpin(j);
    drop_plan(j);
    cJSON_Delete(j->request);
    free(j);
}

/* Takes `request`. */
static status create_job(ctx *cx, job_queue *q, const job_kind *kind, cJSON *request, job **out) {
    job *j = *out = calloc(1, sizeof *j);
    if (!j) {
        cJSON_Delete(request);
        return fail_out_of_memory(cx, sizeof *j);
    }
    j->queue = q;
    j->kind = kind;
    j->request = request;
    j->plan_memory = arena_make(q->budget);
    return OK;
}

/* Fixes a dataset's version: the request is rewritten to name it, and it cannot be deleted. */
static status pin_dataset(ctx *cx, job *j, cJSON *holder, const char *key, size_t source) {
    const char *ref = json_text(holder, key);
    if (!ref)
        return OK;
    cx->error.field[0] = '\0';
    TRY(under_field(cx, key, collection_pin(cx, j->queue->datasets, ref, &j->pins[source])));
    json_set_text(holder, key, j->pins[source].info.id);
    return OK;
}

static status pin_datasets(ctx *cx, job *j) {
    TRY(pin_dataset(cx, j, j->request, "dataset", DATA));
    return under_field(cx, "split",
                       pin_dataset(cx, j, json_get(j->request, "split"), "test_dataset", TEST_DATA));
}

static status prepare(ctx *cx, job *j) {
    const table *tables[SOURCES] = {0};
    for (size_t i = 0; i < SOURCES; i++) {
        const entry *dataset;
        if (!j->pins[i].info.key)
            continue;
        TRY(collection_open(cx, j->queue->datasets, j->pins[i].info.id, &j->plan_memory, &dataset));
        tables[i] = dataset->value;
    }
    ctx planning = *cx;
    planning.warnings = &j->warnings;
    training_data data = {tables[DATA], tables[TEST_DATA]};
    return ctx_adopt(cx, &planning, j->kind->prepare(&planning, j->request, data, &j->plan_memory, &j->plan));
}

/* With the queue's lock. */
static job *find_job(const job_queue *q, int64_t id) {
    job *j = q->jobs;
    while (j && j->record.id != id)
        j = j->next;
    return j;
}

/* With the ending lock, once the ending is stored or known to be unstorable. */
static void mark_ended(job *j, job_status ending, const failure *unrecorded) {
    job_queue *q = j->queue;
    unpin(j);
    LOCK(&q->lock);
    j->ended = true;
    j->unrecorded = unrecorded != NULL;
    if (unrecorded)
        j->error = *unrecorded;
    q->unfinished--;
    q->endings.counts[ending]++;
    q->endings.run_seconds += has_started(j) ? clock_seconds() - atomic_load(&j->started_at) : 0;
    waiters_wake(&q->waiters, j->record.id);
}

static status record_ending(ctx *cx, database *catalog, int64_t id, job_status ending, const char *result,
                            const failure *error) {
    TRY_TRANSACTION(t, cx, catalog, DURABLE);
    TRY(job_record_finish(cx, &t, id, ending, result, error));
    return transaction_commit(cx, &t);
}

typedef struct {
    job *job;
    job_output output;
    cJSON *model_document; /* without its name, which it gets on being published */
    buffer result;
} delivery;

static void free_delivery(delivery *d) {
    cJSON_Delete(d->output.result);
    cJSON_Delete(d->model_document);
    buffer_free(&d->result);
}

static status record_with_model(ctx *cx, transaction *t, const version_info *info, void *argument) {
    delivery *d = argument;
    cJSON *document = version_to_json(&d->job->queue->models->shelf, info);
    json_merge(document, json_move(&d->model_document));
    if (d->output.result)
        json_set(d->output.result, "model", document);
    else
        d->output.result = document;
    json_write(&d->result, d->output.result);
    TRY(buffer_status(cx, &d->result));
    return job_record_finish(cx, t, d->job->record.id, JOB_SUCCEEDED, buffer_string(&d->result), NULL);
}

static status deliver(ctx *cx, delivery *d, draft *stored) {
    job *j = d->job;
    LOCK(&j->queue->ending_lock);
    TRY(ctx_poll(cx));
    if (d->output.model) {
        publication p = {.name = json_text(j->request, "name"),
                         .summary = d->output.model->summary,
                         .promote = cJSON_IsTrue(json_get(j->request, "promote")),
                         .keep_last = j->record.keep_last,
                         .also = record_with_model,
                         .argument = d};
        TRY(draft_publish(cx, stored, &p));
    } else {
        json_write(&d->result, d->output.result);
        TRY(buffer_status(cx, &d->result));
        TRY(record_ending(cx, j->queue->catalog, j->record.id, JOB_SUCCEEDED, buffer_string(&d->result),
                          NULL));
    }
    mark_ended(j, JOB_SUCCEEDED, NULL);
    return OK;
}

static status perform(ctx *cx, job *j) {
    if (!j->plan)
        TRY(prepare(cx, j));
    TRY_DRAFT(stored, cx, j->queue->models);
    CLEANUP(free_delivery) delivery d = {.job = j, .result = {.budget = cx->budget}};
    TRY(j->kind->run(cx, j->plan, &stored.entry->memory, &d.output));
    if (d.output.model) {
        stored.entry->value = d.output.model;
        TRY(draft_write(cx, &stored));
        d.model_document = cJSON_CreateObject();
        TRY(model_describe(cx, d.output.model, d.model_document));
    }
    return deliver(cx, &d, &stored);
}

/* With the ending lock. */
static void end_in_failure(ctx *cx, job *j) {
    job_queue *q = j->queue;
    failure error = cx->error;
    if (error.code == E_CANCELLED && atomic_load(&q->stopping)) {
        if (has_started(j))
            status_ignore(job_record_requeue(cx, q->catalog, j->record.id));
        return;
    }
    log_line(LOG_INFO, "Job %ld failed: %s", j->record.id, error.message);
    mark_ended(j, JOB_FAILED,
               record_ending(cx, q->catalog, j->record.id, JOB_FAILED, NULL, &error) == OK ? NULL : &error);
}

static void retire(job *j) {
    job_queue *q = j->queue;
    {
        LOCK(&q->lock);
        job **link = &q->jobs;
        while (*link != j)
            link = &(*link)->next;
        *link = j->next;
    }
    free_job(&j);
}

static void run_job(void *argument) {
    job *j = argument;
    job_queue *q = j->queue;
    ctx cx = {.budget = q->budget,
              .pool = q->pool,
              .control = &j->control,
              .warnings = &j->warnings,
              .progress_span = 0.99};
    double start = clock_seconds();
    status result = ctx_poll(&cx);
    if (result == OK && (result = job_record_start(&cx, q->catalog, j->record.id)) == OK) {
        atomic_store(&j->started_at, start);
        result = perform(&cx, j);
    }
    drop_plan(j);
    if (result == OK)
        log_line(LOG_INFO, "Job %ld succeeded in %.3f s.", j->record.id, clock_seconds() - start);
    cx.error.code = result;
    LOCK(&q->ending_lock);
    if (!j->ended)
        end_in_failure(&cx, j);
    if (!j->unrecorded)
        retire(j);
}

/* Takes the job. One that must wait gives up its plan, so a long queue holds no datasets in memory. */
static void enqueue(job **owned) {
    job *j = *owned;
    job_queue *q = j->queue;
    *owned = NULL;
    LOCK(&q->lock);
    if (q->unfinished++ >= parallel_width(&(ctx){.pool = q->pool}))
        drop_plan(j);
    atomic_store(&j->control.cancelled, atomic_load(&q->stopping));
    j->queued_at = clock_seconds();
    j->next = q->jobs;
    q->jobs = j;
    j->work = (pool_work){.run = run_job, .argument = j};
    pool_submit(q->pool, &j->work);
}

static status check_room(ctx *cx, job_queue *q) {
    LOCK(&q->lock);
    if (q->unfinished >= MAX_UNFINISHED_JOBS)
        return fail(cx, E_BUSY, "%d jobs are already waiting. Try again when some have finished.",
                    MAX_UNFINISHED_JOBS);
    return OK;
}

status jobs_submit(ctx *cx, job_queue *q, const job_kind *kind, cJSON *request, size_t keep_last,
                   const receipt *proof, int64_t *id) {
    CLEANUP(free_job) job *j = NULL;
    TRY(create_job(cx, q, kind, request, &j));
    TRY(check_room(cx, q));
    TRY(params_respell(cx, kind->params, request));
    TRY(name_check(cx, json_text(request, "name")));
    TRY(pin_datasets(cx, j));
    TRY(prepare(cx, j));
    BUFFER(text, cx);
    json_write(&text, request);
    TRY(buffer_status(cx, &text));
    job_record record = {.kind = kind->name, .request = buffer_string(&text), .keep_last = keep_last};
    TRY_TRANSACTION(t, cx, q->catalog, DURABLE);
    TRY(job_record_insert(cx, &t, &record));
    if (proof)
        TRY(receipt_write(cx, &t, proof, record.id, span_of("")));
    TRY(transaction_commit(cx, &t));
    j->record = (job_record){.id = record.id, .keep_last = keep_last};
    *id = record.id;
    enqueue(&j);
    return OK;
}

static status resume(ctx *cx, job_queue *q, const job_record *record) {
    const job_kind *kind = job_kind_find(record->kind);
    if (!kind)
        return fail(cx, E_INVALID, "This fitd cannot run a job of kind \"%.80s\".", record->kind);
    if (record->starts >= MAX_STARTS)
        return fail(cx, E_INTERNAL,
                    "The daemon died %d times while running this job, so it was given up. It may need more "
                    "memory than the machine has; check --memory.",
                    MAX_STARTS);
    cJSON *request;
    CLEANUP(free_job) job *j = NULL;
    TRY(json_parse(cx, span_of(record->request), &request));
    TRY(create_job(cx, q, kind, request, &j));
    TRY(pin_datasets(cx, j));
    j->record = (job_record){.id = record->id, .keep_last = record->keep_last};
    enqueue(&j);
    return OK;
}

status jobs_start(ctx *cx, job_queue *q) {
    TRY(waiters_start(cx, &q->waiters));
    SCRATCH(tmp, cx);
    job_record *records;
    size_t count;
    TRY(job_records_unfinished(cx, q->catalog, tmp, &records, &count));
    for (size_t i = 0; i < count; i++) {
        if (resume(cx, q, &records[i]) == OK)
            continue;
        failure error = cx->error;
        log_line(LOG_WARNING, "Job %ld failed: %s", records[i].id, error.message);
        status_ignore(record_ending(cx, q->catalog, records[i].id, JOB_FAILED, NULL, &error));
    }
    return OK;
}

void jobs_interrupt(job_queue *q) {
    {
        LOCK(&q->lock);
        atomic_store(&q->stopping, true);
        for (job *j = q->jobs; j; j = j->next)
            atomic_store(&j->control.cancelled, true);
    }
    waiters_stop(&q->waiters);
}

void jobs_free(job_queue *q) {
    while (q->jobs)
        retire(q->jobs);
}

static job *find_unfinished(job_queue *q, int64_t id) {
    LOCK(&q->lock);
    job *j = find_job(q, id);
    return j && !j->ended ? j : NULL;
}

status jobs_cancel(ctx *cx, job_queue *q, int64_t id) {
    LOCK(&q->ending_lock);
    job *j = find_unfinished(q, id);
    if (j) {
        TRY(record_ending(cx, q->catalog, id, JOB_CANCELLED, NULL,
                          &(failure){E_CANCELLED, .message = "The job was cancelled."}));
        atomic_store(&j->control.cancelled, true);
        mark_ended(j, JOB_CANCELLED, NULL);
        return OK;
    }
    JSON_OWNED *document = NULL;
    TRY(jobs_read(cx, q, id, &document));
    const char *ending = json_text(document, "status");
    return text_equal(ending, job_status_names[JOB_CANCELLED])
               ? OK
               : fail(cx, E_CONFLICT, "Job %ld has already %s.", id, ending);
}

bool jobs_wait(job_queue *q, waiter *w) {
    LOCK(&q->lock);
    const job *j = find_job(q, w->job);
    return j && !j->ended && waiters_add(&q->waiters, w);
}

job_tally jobs_tally(job_queue *q) {
    LOCK(&q->lock);
    job_tally tally = q->endings;
    double now = clock_seconds();
    for (const job *j = q->jobs; j; j = j->next) {
        tally.counts[has_started(j) ? JOB_RUNNING : JOB_QUEUED] += !j->ended;
        if (!j->ended && !has_started(j))
            tally.longest_wait = fmax(tally.longest_wait, now - j->queued_at);
    }
    return tally;
}

static void bring_up_to_date(job_queue *q, cJSON *document) {
    const char *id = json_text(document, "id");
    LOCK(&q->lock);
    const job *j = id ? find_job(q, strtol(id, NULL, 10)) : NULL;
    if (j && j->unrecorded) {
        json_set_text(document, "status", job_status_names[JOB_FAILED]);
        json_set_text(document, "error", j->error.message);
        json_set_text(document, "code", status_name(j->error.code));
    } else if (j && !json_text(document, "finished_at")) {
        json_set_text(document, "status", job_status_names[has_started(j) ? JOB_RUNNING : JOB_QUEUED]);
        json_set_number(document, "progress", atomic_load(&j->control.progress));
    }
}

status jobs_read(ctx *cx, job_queue *q, int64_t id, cJSON **out) {
    TRY(job_record_read(cx, q->catalog, id, out));
    bring_up_to_date(q, *out);
    return OK;
}

status jobs_page(ctx *cx, job_queue *q, page p, const char *const *kinds, cJSON *items, int64_t *next) {
    TRY(job_records_page(cx, q->catalog, p, kinds, items, next));
    cJSON *document;
    cJSON_ArrayForEach(document, items)
        bring_up_to_date(q, document);
    return OK;
}
