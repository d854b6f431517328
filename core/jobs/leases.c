/* What a worker may read while it has a task, and taking in what it sends back. */
#include <xxhash.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/dispatcher.h"
#include "core/pipeline/model_import.h"

/* With the queue's lock. */
static status find_task(ctx *cx, job_queue *q, size_t task_id, offer **out) {
    dispatcher *d = q->dispatcher;
    for (*out = d->offers; *out < d->offers + d->count; ++*out) {
        if ((*out)->lease.job && (*out)->lease.task.id == task_id) {
            (*out)->lease.heard = clock_seconds();
            return OK;
        }
    }
    return fail(cx, E_NOT_FOUND, "There is no such task. Its job has ended, or another worker has it now.");
}

/* Its job may be used only while the ending lock is held. */
static status read_lease(ctx *cx, job_queue *q, size_t task_id, lease *out) {
    LOCK(&q->lock);
    offer *o;
    TRY(find_task(cx, q, task_id, &o));
    *out = o->lease;
    return OK;
}

status dispatcher_read_live(ctx *cx, job *j) {
    if (!j->tasks.has_live)
        TRY(promotion_read_live(cx, j->queue->models, json_text(j->request, "name"), &j->tasks.memory,
                                &j->tasks.live));
    j->tasks.has_live = true;
    return OK;
}

/* An id alone could name another table after a restore from a backup. */
static status describe_table(ctx *cx, job_queue *q, const version_info *info, cJSON *list) {
    cJSON *json = json_append(list, info->key ? cJSON_CreateObject() : cJSON_CreateNull());
    if (!info->key)
        return OK;
    SCRATCH(tmp, cx);
    int64_t *keys;
    size_t parts;
    const char *identity;
    TRY(versions_list_parts(cx, &q->datasets->versions, info->key, tmp, &keys, &parts));
    TRY(arena_format(cx, tmp, &identity, "%s %s %ld", info->id, info->created_at, info->key));
    XXH128_hash_t hash = XXH3_128bits(identity, strlen(identity));
    TRY(arena_format(cx, tmp, &identity, "%016lx%016lx", hash.high64, hash.low64));
    json_set_text(json, "key", identity);
    json_set_count(json, "parts", parts);
    return OK;
}

status dispatch_describe_job(ctx *cx, job_queue *q, size_t task_id, cJSON *into) {
    LOCK(&q->ending_lock);
    lease l;
    TRY(read_lease(cx, q, task_id, &l));
    job *j = l.job;
    TRY(dispatcher_read_live(cx, j));
    json_set_text(into, "kind", j->kind->name);
    json_set(into, "request", cJSON_Duplicate(j->request, true));
    json_set(into, "live", j->tasks.live ? cJSON_Duplicate(j->tasks.live, true) : cJSON_CreateNull());
    cJSON *tables = json_set(into, "tables", cJSON_CreateArray());
    for (size_t source = 0; source < SOURCES; source++)
        TRY(describe_table(cx, q, &j->pins[source].info, tables));
    return OK;
}

static status find_table(ctx *cx, job_queue *q, size_t task_id, size_t source, int64_t *key) {
    LOCK(&q->lock);
    offer *o;
    TRY(find_task(cx, q, task_id, &o));
    *key = source < SOURCES ? o->lease.job->pins[source].info.key : 0;
    return *key ? OK : fail(cx, E_INVALID, "The job has no such table.");
}

status dispatch_read_table(ctx *cx, job_queue *q, size_t task_id, size_t source, size_t part, size_t record,
                           buffer *out) {
    SCRATCH(tmp, cx);
    int64_t key, *keys;
    size_t parts;
    TRY(find_table(cx, q, task_id, source, &key));
    TRY(versions_list_parts(cx, &q->datasets->versions, key, tmp, &keys, &parts));
    if (part >= parts)
        return fail(cx, E_INVALID, "The table has no such part.");
    return versions_get(cx, &q->datasets->versions, keys[part], record, out);
}

status dispatch_read_fits(ctx *cx, job_queue *q, size_t task_id, size_t loop, size_t first, buffer *out) {
    LOCK(&q->ending_lock);
    lease l;
    TRY(read_lease(cx, q, task_id, &l));
    return tasks_read_fits(cx, l.job, loop, first, out);
}

status dispatch_progress(ctx *cx, job_queue *q, size_t task_id, double progress, bool *take_another) {
    LOCK(&q->lock);
    offer *o;
    TRY(find_task(cx, q, task_id, &o));
    tasks_report_progress(o->lease.job, progress);
    *take_another = dispatcher_is_unfair(&o->lease);
    return OK;
}

static job *find_failed(job_queue *q, failure *error) {
    LOCK(&q->lock);
    job *j = q->jobs;
    while (j && (j->tasks.error.code == OK || job_has_ended(j)))
        j = j->next;
    if (j)
        *error = j->tasks.error;
    return j;
}

/* If the disk refuses an ending, the dispatcher's thread tries again. */
void dispatcher_end_failed_jobs(job_queue *q) {
    LOCK(&q->ending_lock);
    failure error;
    for (job *j; (j = find_failed(q, &error));) {
        if (job_store_failure(&(ctx){.budget = q->budget}, q->catalog, j->record.id, JOB_FAILED, error) != OK)
            return;
        log_line(LOG_INFO, "Job %ld failed: %s", j->record.id, error.message);
        job_mark_ended(j, JOB_FAILED, NULL);
        schedule_retire(j);
    }
}

static status read_output(ctx *cx, const task_outcome *o, arena *model_memory, job_output *out) {
    if (o->result.size)
        TRY(json_parse(cx, o->result, &out->result));
    if (o->result.size && !cJSON_IsObject(out->result))
        return fail(cx, E_DAMAGED, "A job's result must be a JSON object.");
    if (!o->model.size)
        return OK;
    TRY(model_load_checked(cx, o->model, model_memory, &out->model));
    JSON_OWNED *description = cJSON_CreateObject(); /* a model that cannot be described is not stored */
    return model_describe(cx, out->model, description);
}

static status check_answers_request(ctx *cx, const job *j, const job_output *output) {
    bool sound =
        !output->result == (j->kind == &training_job) &&
        (!output->result || text_equal(json_text(output->result, "kind"), j->kind->name)) &&
        (!output->model || text_equal(json_text(output->model->summary, "dataset"), j->pins[DATA].info.id));
    return sound ? OK : fail(cx, E_DAMAGED, "The outcome is not that of this job's request.");
}

typedef struct {
    job_queue *queue;
    size_t task_id;
    const job_output *output;
    staged_version *stored;
} remote_ending;

static status read_terms(ctx *cx, const remote_ending *e, challenge_terms *out) {
    LOCK(&e->queue->ending_lock);
    lease l;
    TRY(read_lease(cx, e->queue, e->task_id, &l));
    TRY(check_answers_request(cx, l.job, e->output));
    return challenge_terms_copy(cx, l.job->request, &e->stored->memory, out);
}

/* The lease is looked up again under the ending lock, so a job that two workers finish is published once. */
static status end_leased_job(ctx *cx, challenge *verdict, void *argument) {
    const remote_ending *e = argument;
    LOCK(&e->queue->ending_lock);
    lease l;
    TRY(read_lease(cx, e->queue, e->task_id, &l));
    TRY(job_store_success(cx, l.job, e->output, e->stored, verdict));
    log_line(LOG_INFO, "Job %ld succeeded in %.3f s.", l.job->record.id,
             clock_seconds() - atomic_load(&l.job->started_at));
    schedule_retire(l.job);
    return OK;
}

static status finish_job(ctx *cx, job_queue *q, size_t task_id, const task_outcome *o) {
    TRY_STAGE(stored, cx, q->models);
    CLEANUP(job_output_free) job_output output = {0};
    TRY(read_output(cx, o, &stored.entry->memory, &output));
    stored.entry->value = output.model;
    if (output.model)
        TRY(staging_write(cx, &stored));
    remote_ending ending = {q, task_id, &output, &stored};
    challenge_terms terms;
    TRY(read_terms(cx, &ending, &terms));
    return challenge_and_publish(cx, &q->sources, terms, output.model, end_leased_job, &ending);
}

static status accept_outcome(ctx *cx, job_queue *q, size_t task_id, const checked_outcome *checked) {
    LOCK(&q->lock);
    offer *o;
    TRY(find_task(cx, q, task_id, &o));
    tasks_accept(&o->lease, checked);
    dispatcher_retire(q->dispatcher, o);
    return OK;
}

status dispatch_outcome(ctx *cx, job_queue *q, size_t task_id, span bytes) {
    SCRATCH(tmp, cx);
    lease l;
    task_outcome outcome;
    checked_outcome checked;
    TRY(read_lease(cx, q, task_id, &l));
    TRY(task_outcome_load(cx, bytes, &outcome));
    TRY(tasks_check(cx, &l.task, &outcome, tmp, &checked));
    TRY(outcome.kind == OUTCOME_FINISHED ? finish_job(cx, q, task_id, &outcome)
                                         : accept_outcome(cx, q, task_id, &checked));
    if (outcome.kind == OUTCOME_FAILED)
        dispatcher_end_failed_jobs(q);
    LOCK(&q->lock);
    q->dispatcher->finished_tasks++;
    return OK;
}
