/* A job as clients see it: its stored record, what only the queue knows, and its model's "fitted". */
#include <stdlib.h>

#include "core/jobs/dispatcher.h"

/* False if the job has left the queue since its record was read. */
static bool bring_up_to_date(job_queue *q, cJSON *document) {
    const char *id = json_text(document, "id");
    LOCK(&q->lock);
    const job *j = id ? schedule_find(q, strtol(id, NULL, 10)) : NULL;
    if (j && j->state == STATE_UNRECORDED) {
        json_set_text(document, "status", job_status_names[JOB_FAILED]);
        json_set_text(document, "error", j->error.message);
        json_set_text(document, "code", status_name(j->error.code));
    } else if (j && !json_text(document, "finished_at")) {
        json_set_text(document, "status", job_status_names[job_has_started(j) ? JOB_RUNNING : JOB_QUEUED]);
        json_set_number(document, "progress", atomic_load(&j->control.progress));
        if (j->tasks.id && !job_has_ended(j))
            dispatcher_explain_wait(j, document);
    }
    return j || json_text(document, "finished_at");
}

status job_read_brief(ctx *cx, job_queue *q, int64_t id, cJSON **out) {
    TRY(job_record_read(cx, q->catalog, id, out));
    if (bring_up_to_date(q, *out))
        return OK;
    cJSON_Delete(json_move(out));
    return job_record_read(cx, q->catalog, id, out);
}

static status describe_fitted(ctx *cx, job_queue *q, const char *model_id, cJSON *model_document) {
    SCRATCH(holder, cx);
    const entry *loaded;
    status opened = repository_open(cx, q->models, model_id, holder, &loaded);
    cJSON *fitted =
        json_set(model_document, "fitted", opened == OK ? cJSON_CreateObject() : cJSON_CreateNull());
    if (opened != OK)
        return opened == E_NOT_FOUND ? OK : opened;
    return pipeline_describe(cx, &((const model *)loaded->value)->pipeline, fitted);
}

/* The model is the result itself, or an analysis's "model". */
static status add_fitted(ctx *cx, job_queue *q, cJSON *document) {
    JSON_OWNED *model_id = cJSON_DetachItemFromObjectCaseSensitive(document, "model");
    if (!cJSON_IsString(model_id))
        return OK;
    cJSON *result;
    TRY(json_parse(cx, span_of(json_get(document, "result")->valuestring), &result));
    result = json_set(document, "result", result);
    cJSON *nested = json_get(result, "model");
    return describe_fitted(cx, q, model_id->valuestring, nested ? nested : result);
}

status jobs_read(ctx *cx, job_queue *q, int64_t id, cJSON **out) {
    TRY(job_read_brief(cx, q, id, out));
    return add_fitted(cx, q, *out);
}

status jobs_page(ctx *cx, job_queue *q, page p, const char *const *kinds, cJSON *items, int64_t *next) {
    TRY(job_records_page(cx, q->catalog, p, kinds, items, next));
    cJSON *document;
    cJSON_ArrayForEach(document, items)
        bring_up_to_date(q, document);
    return OK;
}
