/* The routes that `fitd work` calls. Both sides have the same version, so they may change in any release. */
#include "api/routes.h"
#include "core/jobs/dispatch.h"

static status find_queue(exchange *ex, job_queue **out) {
    *out = &exchange_engine(ex)->jobs;
    return (*out)->dispatcher ? OK
                              : fail(&ex->cx, E_CONFLICT, "This fitd has no tasks. Start it with --queue.");
}

static status find_task(exchange *ex, job_queue **queue, size_t *id) {
    double number;
    bool whole = number_read(span_of(ex->arguments[0]), &number) && number_is_whole(number) && number > 0;
    *id = whole ? (size_t)number : 0;
    return find_queue(ex, queue);
}

static const param_spec capacity_params[] = {
    {WHOLE(capacity, threads, 1), .range = BETWEEN(1, 1024), .doc = "The threads that it has for the task."},
    {WHOLE(capacity, memory, 1), .range = BETWEEN(1, 0x1p53), .required = true,
     .doc = "Its budget in bytes."},
    {0},
};

static const param_spec claim_params[] = {
    {WHOLE(task_claim, offer, 0), .range = BETWEEN(0, 0x1p53), .required = true,
     .doc = "The number that the queue delivered."},
    {TEXT(task_claim, name), .required = true, .doc = "The worker's name, for a job's ran_on."},
    {TEXT(task_claim, version), .required = true, .doc = "The worker's version."},
    {GROUP(task_claim, capacity, capacity_params)},
    {FLAG(task_claim, beside, false), .doc = "Take a task only from an owner who has less than its share."},
    {0},
};

static status claim_task(exchange *ex) {
    const task_claim *wanted = ex->query;
    job_queue *queue;
    task granted;
    bool keep_offer;
    TRY(find_queue(ex, &queue));
    if (!wanted->name || !wanted->version || strlen(wanted->name) > MAX_MACHINE_NAME)
        return fail_at(&ex->cx, "name", "A worker needs a version, and a name of up to %d bytes.",
                       MAX_MACHINE_NAME);
    TRY(dispatch_claim(&ex->cx, queue, wanted, &granted, &keep_offer));
    JSON_OWNED *reply = cJSON_CreateObject();
    json_set(reply, "task", granted.id ? task_to_json(&granted) : cJSON_CreateNull());
    json_set_flag(reply, "keep_offer", keep_offer);
    return reply_json(ex, reply);
}

const endpoint claim_task_endpoint = {.summary = "For workers: exchange an offer from the queue for a task.",
                                      .handle = claim_task,
                                      .is_brief = true,
                                      QUERY(task_claim, claim_params)};

static status task_job(exchange *ex) {
    job_queue *queue;
    size_t id;
    TRY(find_task(ex, &queue, &id));
    JSON_OWNED *reply = cJSON_CreateObject();
    TRY(dispatch_describe_job(&ex->cx, queue, id, reply));
    return reply_json(ex, reply);
}

const endpoint task_job_endpoint = {
    .summary = "For workers: the request of a task's job.", .handle = task_job, .is_brief = true};

typedef struct {
    size_t source, part, record;
} table_query;

static const param_spec table_params[] = {
    {WHOLE(table_query, source, 0), .range = BETWEEN(0, 1),
     .doc = "0 for the dataset, 1 for the test dataset."},
    {WHOLE(table_query, part, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "Each append adds a part."},
    {WHOLE(table_query, record, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "Which record of that part."},
    {0},
};

static status task_table(exchange *ex) {
    const table_query *q = ex->query;
    job_queue *queue;
    size_t id;
    TRY(find_task(ex, &queue, &id));
    ex->content_type = "application/octet-stream";
    return dispatch_read_table(&ex->cx, queue, id, q->source, q->part, q->record, &ex->reply);
}

const endpoint task_table_endpoint = {.summary = "For workers: one stored record of a task's table.",
                                      .handle = task_table,
                                      QUERY(table_query, table_params)};

typedef struct {
    size_t loop, first;
} fits_query;

static const param_spec fits_params[] = {
    {WHOLE(fits_query, loop, 0), .range = BETWEEN(0, UINT32_MAX), .doc = "Which of the job's loops of fits."},
    {WHOLE(fits_query, first, 0), .range = BETWEEN(0, MAX_LOOP_FITS), .doc = "The first fit to send."},
    {0},
};

static status task_fits(exchange *ex) {
    const fits_query *q = ex->query;
    job_queue *queue;
    size_t id;
    TRY(find_task(ex, &queue, &id));
    ex->content_type = "application/octet-stream";
    return dispatch_read_fits(&ex->cx, queue, id, q->loop, q->first, &ex->reply);
}

const endpoint task_fits_endpoint = {.summary = "For workers: results of the earlier fits of a task's job.",
                                     .handle = task_fits,
                                     QUERY(fits_query, fits_params)};

typedef struct {
    double progress;
} progress_query;

static const param_spec progress_params[] = {
    {REAL(progress_query, progress, 0), .range = BETWEEN(0, 1), .doc = "Of the whole job."},
    {0},
};

static status task_progress(exchange *ex) {
    const progress_query *q = ex->query;
    job_queue *queue;
    size_t id;
    bool take_another;
    TRY(find_task(ex, &queue, &id));
    TRY(dispatch_progress(&ex->cx, queue, id, q->progress, &take_another));
    buffer_format(&ex->reply, "{\"take_another\":%s}", take_another ? "true" : "false");
    return OK;
}

/* Quick, so that a busy writer does not take its workers for dead. */
const endpoint task_progress_endpoint = {.summary = "For workers: report progress. A 404 says to stop.",
                                         .handle = task_progress,
                                         .is_quick = always_quick,
                                         QUERY(progress_query, progress_params)};

static status finish_task(exchange *ex) {
    job_queue *queue;
    size_t id;
    TRY(find_task(ex, &queue, &id));
    return dispatch_outcome(&ex->cx, queue, id, ex->body);
}

const endpoint finish_task_endpoint = {.summary = "For workers: hand in a task's outcome.",
                                       .handle = finish_task,
                                       .code = 204,
                                       .body = BODY_BULK};
