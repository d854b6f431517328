#include "core/jobs/jobs.h"

#include <stdlib.h>

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/jobs/job.h"

static status check_room(ctx *cx, job_queue *q) {
    LOCK(&q->lock);
    if (q->unfinished >= MAX_UNFINISHED_JOBS)
        return fail(cx, E_BUSY, "%d jobs are already waiting. Try again when some have finished.",
                    MAX_UNFINISHED_JOBS);
    return OK;
}

static job *find_unrecorded(job_queue *q) {
    LOCK(&q->lock);
    job *j = q->jobs;
    while (j && j->state != STATE_UNRECORDED)
        j = j->next;
    return j;
}

/* Needs the ending lock. Retries failures that the disk refused, since a restart would run those jobs again.
 */
static void store_overdue_failures(job_queue *q) {
    for (job *j; (j = find_unrecorded(q));) {
        if (job_store_failure(&(ctx){.budget = q->budget}, q->catalog, j->record.id, JOB_FAILED, j->error) !=
            OK)
            return;
        schedule_retire(j);
    }
}

/* If other work leaves too little memory for the check, it is made when the job starts instead. */
static status check(ctx *cx, job *j) {
    TRY(params_respell(cx, j->kind->params, j->request));
    TRY(name_check(cx, json_text(j->request, "name")));
    TRY(job_pin_datasets(cx, j));
    status prepared = job_prepare(cx, j);
    if (prepared != E_MEMORY || cx->error.never_fits)
        return prepared;
    job_drop_plan(j);
    atomic_store(&j->account.json_losses, 0);
    return OK;
}

static status store_job(ctx *cx, job_queue *q, job_record *record, const receipt *proof) {
    TRY_TRANSACTION(t, cx, q->catalog, DEFERRED);
    TRY(job_record_insert(cx, &t, record));
    if (proof)
        TRY(receipt_write(cx, &t, proof, record->id, span_of("")));
    return transaction_commit(cx, &t);
}

static status write_with_owner(ctx *cx, cJSON *request, uint64_t owner, buffer *out) {
    char digits[24];
    text_format(digits, sizeof digits, "%lx", owner);
    json_set_text(request, JOB_OWNER_KEY, digits);
    status written = json_write_whole(cx, request, out);
    cJSON_DeleteItemFromObjectCaseSensitive(request, JOB_OWNER_KEY);
    return written;
}

static uint64_t take_owner(cJSON *request) {
    JSON_OWNED *owner = cJSON_DetachItemFromObjectCaseSensitive(request, JOB_OWNER_KEY);
    return cJSON_IsString(owner) ? strtoul(owner->valuestring, NULL, 16) : 0;
}

status jobs_submit(ctx *cx, job_queue *q, const job_kind *kind, cJSON *request, size_t keep_last,
                   uint64_t owner, const char *owner_name, const receipt *proof, int64_t *id) {
    CLEANUP(job_free) job *j = NULL;
    TRY(job_create(cx, q, kind, request, &j));
    TRY(check_room(cx, q));
    TRY(check(cx, j));
    BUFFER(text, cx);
    TRY(write_with_owner(cx, request, owner, &text));
    job_record record = {
        .kind = kind->name, .request = buffer_string(&text), .owner = owner_name, .keep_last = keep_last};
    text_format(j->owner_name, sizeof j->owner_name, "%s", owner_name);
    LOCK(&q->ending_lock); /* or a cancel could find the job on disk but not in the queue */
    TRY(check_room(cx, q));
    TRY(RETRY_IF_FULL(store_job(cx, q, &record, proof)));
    j->record = (job_record){.id = record.id, .keep_last = keep_last};
    *id = record.id;
    schedule_add(&j, owner);
    store_overdue_failures(q);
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
    CLEANUP(job_free) job *j = NULL;
    TRY(json_parse(cx, span_of(record->request), &request));
    TRY(job_create(cx, q, kind, request, &j));
    TRY(job_pin_datasets(cx, j));
    j->record = (job_record){.id = record->id, .keep_last = record->keep_last};
    text_format(j->owner_name, sizeof j->owner_name, "%s", record->owner);
    j->ticket.alone = record->starts >= SUSPECT_STARTS;
    schedule_add(&j, take_owner(request));
    return OK;
}

status jobs_start(ctx *cx, job_queue *q) {
    q->policy.workers = parallel_width(&(ctx){.pool = q->pool});
    TRY(waiters_start(cx, &q->waiters));
    SCRATCH(tmp, cx);
    job_record *records;
    size_t count;
    TRY(job_records_unfinished(cx, q->catalog, tmp, &records, &count));
    for (size_t i = 0; i < count; i++) {
        if (resume(cx, q, &records[i]) == OK)
            continue;
        log_line(LOG_WARNING, "Job %ld failed: %s", records[i].id, cx->error.message);
        status_ignore(job_store_failure(cx, q->catalog, records[i].id, JOB_FAILED, cx->error));
    }
    return OK;
}

void jobs_interrupt(job_queue *q) {
    {
        LOCK(&q->lock);
        atomic_store(&q->stopping, true);
        for (job *j = q->jobs; j; j = j->next)
            job_interrupt(j);
    }
    waiters_stop(&q->waiters);
}

void jobs_free(job_queue *q) {
    LOCK(&q->ending_lock);
    store_overdue_failures(q);
    while (q->jobs)
        schedule_retire(q->jobs);
}

static job *find_unfinished(job_queue *q, int64_t id) {
    LOCK(&q->lock);
    job *j = schedule_find(q, id);
    return j && !job_has_ended(j) ? j : NULL;
}

status jobs_cancel(ctx *cx, job_queue *q, int64_t id) {
    LOCK(&q->ending_lock);
    job *j = find_unfinished(q, id);
    if (j) {
        TRY(job_store_failure(cx, q->catalog, id, JOB_CANCELLED,
                              (failure){E_CANCELLED, .message = "The job was cancelled."}));
        job_mark_ended(j, JOB_CANCELLED, NULL);
        schedule_retire(j);
        return OK;
    }
    JSON_OWNED *document = NULL;
    TRY(job_read_brief(cx, q, id, &document));
    const char *ending = json_text(document, "status");
    return text_equal(ending, job_status_names[JOB_CANCELLED])
               ? OK
               : fail(cx, E_CONFLICT, "Job %ld has already %s.", id, ending);
}

bool jobs_wait(job_queue *q, waiter *w) {
    LOCK(&q->lock);
    const job *j = schedule_find(q, w->job);
    return j && !job_has_ended(j) && waiters_add(&q->waiters, w);
}

job_tally jobs_tally(job_queue *q) {
    LOCK(&q->lock);
    job_tally tally = q->endings;
    double now = clock_seconds();
    for (const job *j = q->jobs; j; j = j->next) {
        tally.counts[job_has_started(j) ? JOB_RUNNING : JOB_QUEUED] += !job_has_ended(j);
        if (!job_has_ended(j) && !job_has_started(j))
            tally.longest_wait = fmax(tally.longest_wait, now - j->ticket.queued_at);
    }
    return tally;
}
