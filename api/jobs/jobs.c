/* Starting, watching and cancelling jobs. */
#include "api/jobs/jobs.h"

#include "api/idempotency.h"
#include "core/base/clock.h"

static const param_spec wait_params[] = {
    {REAL(wait_query, wait, 0), .range = BETWEEN(0, 3600), .doc = "Seconds to wait for the job to end."},
    {0},
};

const param_spec submit_params[] = {
    {GROUP(submit_query, waiting, wait_params)},
    {GROUP(submit_query, retention, retention_params)},
    {0},
};

static status read_awaited(exchange *ex, cJSON **out) {
    return jobs_read(&ex->cx, &exchange_engine(ex)->jobs, ex->waiter.job, out);
}

static bool has_status(const cJSON *document, job_status wanted) {
    return text_equal(json_text(document, "status"), job_status_names[wanted]);
}

static bool is_unfinished(const cJSON *document) {
    return has_status(document, JOB_QUEUED) || has_status(document, JOB_RUNNING);
}

static status answer_submission(exchange *ex) {
    const submit_query *q = ex->query;
    JSON_OWNED *document = NULL;
    TRY(read_awaited(ex, &document));
    if (!json_text(document, "finished_at"))
        TRY(store_sync(&ex->cx, exchange_engine(ex)->store.catalog));
    reply_header(ex, "Location", ex->changed);
    if (q->waiting.wait > 0 && !is_unfinished(document))
        ex->code = has_status(document, JOB_SUCCEEDED) ? 200 : 422;
    return reply_json(ex, document);
}

static status queue_once(exchange *ex, const job_kind *kind, cJSON **request, int64_t *id) {
    const submit_query *q = ex->query;
    const receipt *proof;
    TRY(claim_next_change(ex, &proof, id));
    if (*id)
        return OK;
    status submitted = jobs_submit(&ex->cx, &exchange_engine(ex)->jobs, kind, json_move(request),
                                   q->retention.keep_last, exchange_owner(ex), ex->caller->owner, proof, id);
    /* Work that cannot fit is refused with the same code whether that shows now or while it runs. */
    return (submitted == E_MEMORY && ex->cx.error.never_fits) || submitted == E_TOO_LARGE ? E_INVALID
                                                                                          : submitted;
}

status submit_job(exchange *ex, const job_kind *kind, cJSON *request) {
    const submit_query *q = ex->query;
    JSON_OWNED *owned = request;
    int64_t id;
    char *path = TRY_NEW(&ex->cx, &ex->memory, char, ID_SIZE);
    TRY(queue_once(ex, kind, &owned, &id));
    text_format(path, ID_SIZE, "/v1/jobs/%ld", id);
    ex->changed = path;
    exchange_wait(ex, id, q->waiting.wait, answer_submission);
    return OK;
}

/* 0, which no job has, for anything but a plain number. */
static int64_t named_job(const exchange *ex) {
    double id;
    return number_read(span_of(ex->arguments[0]), &id) && number_is_whole(id) && id > 0 ? (int64_t)id : 0;
}

/* A wait that there was no room for, or that a stop cut short, must not pass for one that ran out: a
 * client that polls in a loop would spin. */
static status read_after_wait(exchange *ex, cJSON **out) {
    bool early = clock_seconds() < ex->waiter.deadline;
    TRY(read_awaited(ex, out));
    if (!early || !is_unfinished(*out))
        return OK;
    return fail(&ex->cx, E_BUSY, "%s Job %ld has not ended; ask again shortly.",
                atomic_load(&ex->service->draining) ? "The daemon is stopping."
                                                    : "Too many requests are waiting.",
                ex->waiter.job);
}

static status answer_with_job(exchange *ex) {
    JSON_OWNED *document = NULL;
    TRY(read_after_wait(ex, &document));
    return reply_json(ex, document);
}

static status get_job(exchange *ex) {
    const wait_query *q = ex->query;
    exchange_wait(ex, named_job(ex), q->wait, answer_with_job);
    return OK;
}

const endpoint get_job_endpoint = {.summary = "A job's status, progress and result.",
                                   .handle = get_job,
                                   .is_brief = true,
                                   QUERY(wait_query, wait_params)};

static status answer_with_result(exchange *ex) {
    JSON_OWNED *document = NULL;
    TRY(read_after_wait(ex, &document));
    if (is_unfinished(document))
        return fail(&ex->cx, E_CONFLICT, "Job %ld is still %s. Ask again with ?wait=SECONDS.", ex->waiter.job,
                    json_text(document, "status"));
    if (has_status(document, JOB_SUCCEEDED))
        return reply_json(ex, json_get(document, "result"));
    ex->code = 422;
    return reply_json(ex, document);
}

static status job_result(exchange *ex) {
    const wait_query *q = ex->query;
    exchange_wait(ex, named_job(ex), q->wait, answer_with_result);
    return OK;
}

const endpoint job_result_endpoint = {
    .summary = "A job's result alone. The status is 2xx only if it succeeded.",
    .handle = job_result,
    .is_brief = true,
    QUERY(wait_query, wait_params),
};

static status cancel_job(exchange *ex) {
    TRY(jobs_cancel(&ex->cx, &exchange_engine(ex)->jobs, named_job(ex)));
    exchange_wait(ex, named_job(ex), 0, answer_with_job);
    return OK;
}

const endpoint cancel_job_endpoint = {
    .summary = "Cancel a job that has not ended.", .handle = cancel_job, .is_brief = true};

status reply_with_jobs(exchange *ex, const char *const *kinds) {
    JSON_OWNED *items = cJSON_CreateArray();
    int64_t next;
    TRY(jobs_page(&ex->cx, &exchange_engine(ex)->jobs, requested_page(ex), kinds, items, &next));
    buffer_text(&ex->reply, "{\"items\":");
    TRY(reply_json(ex, items));
    reply_next_cursor(ex, next);
    return OK;
}

static status list_jobs(exchange *ex) {
    return reply_with_jobs(ex, NULL);
}

const endpoint list_jobs_endpoint = {
    .summary = "List jobs, newest first, without their results.",
    .handle = list_jobs,
    .is_brief = true,
    QUERY(list_query, list_params),
};
