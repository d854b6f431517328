/* A job's own work: checking it, running it, and storing how it ended. */
#include "core/jobs/job.h"

#include <assert.h>
#include <stdlib.h>

#include "core/base/clock.h"
#include "core/jobs/dispatcher.h"
#include "core/pipeline/compatibility.h"

void job_set_state(job *j, job_state next) {
    static const unsigned allowed[] = {
        [STATE_QUEUED] = 1 << STATE_RUNNING | 1 << STATE_ENDED,
        [STATE_RUNNING] = 1 << STATE_QUEUED | 1 << STATE_STOPPING | 1 << STATE_UNRECORDED,
        [STATE_STOPPING] = 1 << STATE_ENDED,
        [STATE_UNRECORDED] = 0,
        [STATE_ENDED] = 0,
    };
    assert(allowed[j->state] >> next & 1);
    j->state = next;
}

void job_drop_plan(job *j) {
    USE_ACCOUNT(&j->account);
    arena_free(&j->plan_memory);
    warnings_free(&j->warnings);
    j->plan = NULL;
}

static void unpin(job *j) {
    for (size_t i = 0; i < SOURCES; i++)
        repository_unpin(j->queue->datasets, &j->pins[i]);
}

void job_free(job **owned) {
    job *j = *owned;
    if (!j)
        return;
    unpin(j);
    job_drop_plan(j);
    arena_free(&j->tasks.memory);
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
    j->account.is_job = true;
    j->request = request;
    j->plan_memory = arena_make(q->budget);
    j->tasks.memory = arena_make(q->budget);
    return OK;
}

static status pin_dataset(ctx *cx, job *j, cJSON *holder, const char *key, size_t source) {
    const char *ref = json_text(holder, key);
    if (!ref)
        return OK;
    cx->error.field[0] = '\0';
    TRY(under_field(cx, key, repository_pin(cx, j->queue->datasets, ref, &j->pins[source])));
    json_set_text(holder, key, j->pins[source].info.id);
    return OK;
}

/* So that a promotion while the job waits does not change which versions it is about. */
static status fix_model_versions(ctx *cx, const job *j, cJSON *names) {
    for (cJSON *name = cJSON_IsArray(names) ? names->child : NULL, *next; name; name = next) {
        version_info info;
        next = name->next;
        if (!cJSON_IsString(name))
            continue;
        TRY(repository_resolve(cx, j->queue->models, name->valuestring, &info));
        cJSON_ReplaceItemViaPointer(names, name, cJSON_CreateString(info.id));
    }
    return OK;
}

status job_pin_datasets(ctx *cx, job *j) {
    TRY(under_field(cx, "models", fix_model_versions(cx, j, json_get(j->request, "models"))));
    TRY(pin_dataset(cx, j, j->request, "dataset", DATA));
    return under_field(cx, "split",
                       pin_dataset(cx, j, json_get(j->request, "split"), "test_dataset", TEST_DATA));
}

static status make_plan(ctx *cx, job *j) {
    const table *tables[SOURCES] = {0};
    for (size_t i = 0; i < SOURCES; i++) {
        const entry *dataset;
        if (!j->pins[i].info.key)
            continue;
        TRY(repository_open(cx, j->queue->datasets, j->pins[i].info.id, &j->plan_memory, &dataset));
        tables[i] = dataset->value;
    }
    ctx planning = *cx;
    planning.warnings = &j->warnings;
    training_data data = {tables[DATA], tables[TEST_DATA], .sources = &j->queue->sources};
    data.live = j->tasks.live;
    if (!j->tasks.has_live)
        TRY(promotion_read_live(cx, j->queue->models, json_text(j->request, "name"), &j->plan_memory,
                                &data.live));
    return ctx_adopt(cx, &planning, j->kind->prepare(&planning, j->request, data, &j->plan_memory, &j->plan));
}

/* A lost JSON node can cause any other failure, and the caller's account would not show the loss. */
status job_prepare(ctx *cx, job *j) {
    USE_ACCOUNT(&j->account);
    status prepared = make_plan(cx, j);
    TRY(json_check_whole(cx));
    return prepared;
}

void job_mark_ended(job *j, job_status ending, const failure *unrecorded) {
    job_queue *q = j->queue;
    unpin(j);
    LOCK(&q->lock);
    job_set_state(j, unrecorded ? STATE_UNRECORDED : job_has_thread(j) ? STATE_STOPPING : STATE_ENDED);
    if (unrecorded)
        j->error = *unrecorded;
    q->unfinished--;
    if (j->tasks.id)
        dispatcher_recall(j);
    job_interrupt(j);
    schedule_end(j);
    q->endings.counts[ending]++;
    q->endings.run_seconds += job_has_started(j) ? clock_seconds() - atomic_load(&j->started_at) : 0;
    waiters_wake(&q->waiters, j->record.id);
}

static status record_ending(ctx *cx, database *catalog, int64_t id, job_ending ending) {
    TRY_TRANSACTION(t, cx, catalog, DURABLE);
    TRY(job_record_finish(cx, &t, id, ending));
    return transaction_commit(cx, &t);
}

status job_store_failure(ctx *cx, database *catalog, int64_t id, job_status ending, failure error) {
    return WITH_RESERVE(catalog, record_ending(cx, catalog, id, (job_ending){ending, .error = &error}));
}

static status deliver_result(ctx *cx, const job *j, const cJSON *result) {
    BUFFER(text, cx);
    TRY(json_write_whole(cx, result, &text));
    job_ending ending = {JOB_SUCCEEDED, buffer_string(&text)};
    return RETRY_IF_FULL(record_ending(cx, j->queue->catalog, j->record.id, ending));
}

typedef struct {
    const job *job;
    const job_output *output;
    challenge *challenge; /* NULL unless it is promoted only if better */
} delivery;

/* "fitted" can be megabytes, and must go when the model does, so it is added only as the result is read. */
static status record_with_model(ctx *cx, transaction *t, const version_info *info, void *argument) {
    const delivery *d = argument;
    JSON_OWNED *document = version_to_json(&d->job->queue->models->versions, info);
    json_merge(document, cJSON_Duplicate(d->output->model->summary, true));
    if (d->challenge)
        TRY(challenge_conclude(cx, d->job->queue->models, d->challenge, info,
                               d->output->result ? d->output->result : document));
    if (d->output->result)
        json_set(d->output->result, "model", json_move(&document));
    BUFFER(text, cx);
    TRY(json_write_whole(cx, d->output->result ? d->output->result : document, &text));
    return job_record_finish(cx, t, d->job->record.id,
                             (job_ending){JOB_SUCCEEDED, buffer_string(&text), info->id});
}

static status deliver_model(ctx *cx, delivery *d, staged_version *stored) {
    const job *j = d->job;
    const cJSON *promote = json_get(j->request, "promote"); /* true, false, "force" or "if_better" */
    bool forced = cJSON_IsString(promote) && !d->challenge;
    publication p = {.name = json_text(j->request, "name"),
                     .summary = d->output->model->summary,
                     .promote = d->challenge ? d->challenge->promotes : cJSON_IsTrue(promote) || forced,
                     .promotion = {d->challenge ? IF_BETTER : "training", j->owner_name, forced},
                     .keep_last = j->record.keep_last,
                     .also = record_with_model,
                     .argument = d};
    return staging_publish(cx, stored, &p, 1);
}

status job_store_success(ctx *cx, job *j, const job_output *output, staged_version *stored,
                         challenge *verdict) {
    TRY(output->model ? deliver_model(cx, &(delivery){j, output, verdict}, stored)
                      : deliver_result(cx, j, output->result));
    job_mark_ended(j, JOB_SUCCEEDED, NULL);
    return OK;
}

typedef struct {
    job *job;
    const job_output *output;
    staged_version *stored;
} local_ending;

static status end_locally(ctx *cx, challenge *verdict, void *argument) {
    const local_ending *e = argument;
    atomic_store(&e->job->account.patience, 0); /* it must not wait while it holds the lock */
    LOCK(&e->job->queue->ending_lock);
    TRY(ctx_poll(cx));
    return job_store_success(cx, e->job, e->output, e->stored, verdict);
}

static status deliver(ctx *cx, job *j, const job_output *output, staged_version *stored) {
    stored->entry->value = output->model;
    if (output->model)
        TRY(staging_write(cx, stored));
    challenge_terms terms;
    TRY(challenge_terms_copy(cx, j->request, &stored->memory, &terms));
    return challenge_and_publish(cx, &j->queue->sources, terms, output->model, end_locally,
                                 &(local_ending){j, output, stored});
}

status job_perform(ctx *cx, job *j) {
    if (!j->plan)
        TRY(job_prepare(cx, j));
    TRY_STAGE(stored, cx, j->queue->models);
    CLEANUP(job_output_free) job_output output = {0};
    ctx computing = *cx;
    computing.may_pause = true;
    arena *keep = &stored.entry->memory;
    TRY(ctx_adopt(cx, &computing,
                  j->tasks.id ? home_run_tasks(&computing, j, keep, &output)
                              : j->kind->run(&computing, j->plan, keep, &output)));
    store_postpone_checkpoints(j->queue->catalog);
    status result = deliver(cx, j, &output, &stored);
    store_resume_checkpoints(j->queue->catalog);
    store_checkpoint_if_due(j->queue->catalog); /* those who wait for the job have been woken by now */
    return result;
}
