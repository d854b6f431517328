/* A job's own work: checking it, running it, and storing how it ended. */
#include "core/jobs/job.h"

#include <stdlib.h>

#include "core/base/clock.h"

void job_drop_plan(job *j) {
    arena_free(&j->plan_memory);
    warnings_free(&j->warnings);
    j->plan = NULL;
}

static void unpin(job *j) {
    for (size_t i = 0; i < SOURCES; i++)
        collection_unpin(j->queue->datasets, &j->pins[i]);
}

void job_free(job **owned) {
    job *j = *owned;
    if (!j)
        return;
    unpin(j);
    job_drop_plan(j);
    cJSON_Delete(j->request);
    free(j);
}

status job_create(ctx *cx, job_queue *q, const job_kind *kind, cJSON *request, job **out) {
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

static status pin_dataset(ctx *cx, job *j, cJSON *holder, const char *key, size_t source) {
    const char *ref = json_text(holder, key);
    if (!ref)
        return OK;
    cx->error.field[0] = '\0';
    TRY(under_field(cx, key, collection_pin(cx, j->queue->datasets, ref, &j->pins[source])));
    json_set_text(holder, key, j->pins[source].info.id);
    return OK;
}

status job_pin_datasets(ctx *cx, job *j) {
    TRY(pin_dataset(cx, j, j->request, "dataset", DATA));
    return under_field(cx, "split",
                       pin_dataset(cx, j, json_get(j->request, "split"), "test_dataset", TEST_DATA));
}

status job_prepare(ctx *cx, job *j) {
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

void job_mark_ended(job *j, job_status ending, const failure *unrecorded) {
    job_queue *q = j->queue;
    unpin(j);
    LOCK(&q->lock);
    j->ended = true;
    j->unrecorded = unrecorded != NULL;
    if (unrecorded)
        j->error = *unrecorded;
    q->unfinished--;
    q->endings.counts[ending]++;
    q->endings.run_seconds += job_has_started(j) ? clock_seconds() - atomic_load(&j->started_at) : 0;
    waiters_wake(&q->waiters, j->record.id);
}

static status record_ending(ctx *cx, database *catalog, int64_t id, job_status ending, const char *result,
                            const failure *error) {
    TRY_TRANSACTION(t, cx, catalog, DURABLE);
    TRY(job_record_finish(cx, &t, id, ending, result, error));
    return transaction_commit(cx, &t);
}

status job_store_failure(ctx *cx, database *catalog, int64_t id, job_status ending, failure error) {
    return WITH_RESERVE(catalog, record_ending(cx, catalog, id, ending, NULL, &error));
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
    TRY(json_check_whole(cx));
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
        TRY(drafts_publish(cx, stored, &p, 1));
    } else {
        json_write(&d->result, d->output.result);
        TRY(buffer_status(cx, &d->result));
        TRY(json_check_whole(cx));
        TRY(record_ending(cx, j->queue->catalog, j->record.id, JOB_SUCCEEDED, buffer_string(&d->result),
                          NULL));
    }
    job_mark_ended(j, JOB_SUCCEEDED, NULL);
    return OK;
}

static status store_output(ctx *cx, delivery *d, draft *stored) {
    if (d->output.model) {
        stored->entry->value = d->output.model;
        TRY(draft_write(cx, stored));
        d->model_document = cJSON_CreateObject();
        TRY(model_describe(cx, d->output.model, d->model_document));
    }
    return deliver(cx, d, stored);
}

status job_perform(ctx *cx, job *j) {
    if (!j->plan)
        TRY(job_prepare(cx, j));
    TRY(json_check_whole(cx));
    TRY_DRAFT(stored, cx, j->queue->models);
    CLEANUP(free_delivery) delivery d = {.job = j, .result = {.budget = cx->budget}};
    TRY(j->kind->run(cx, j->plan, &stored.entry->memory, &d.output));
    store_bulk_begin(j->queue->catalog);
    status result = store_output(cx, &d, &stored);
    store_bulk_end(j->queue->catalog);
    store_catch_up(j->queue->catalog); /* those who wait for the job have been woken by now */
    return result;
}
