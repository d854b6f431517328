#include "core/jobs/task.h"

const param_spec task_params[] = {
    {WHOLE(task, id, 0), .range = BETWEEN(0, 0x1p53)},
    {WHOLE(task, job, 0), .range = BETWEEN(0, 0x1p53)},
    {WHOLE(task, loop, 0), .range = BETWEEN(0, UINT32_MAX)},
    {WHOLE(task, loop_size, 0), .range = BETWEEN(0, MAX_LOOP_FITS)},
    {WHOLE(task, first, 0), .range = BETWEEN(0, MAX_LOOP_FITS)},
    {WHOLE(task, end, 0), .range = BETWEEN(0, MAX_LOOP_FITS)},
    {FLAG(task, last_resort, false)},
    {0},
};

cJSON *task_to_json(const task *t) {
    cJSON *json = cJSON_CreateObject();
    json_set_count(json, "id", t->id);
    json_set_count(json, "job", t->job);
    json_set_count(json, "loop", t->loop);
    json_set_count(json, "loop_size", t->loop_size);
    json_set_count(json, "first", t->first);
    json_set_count(json, "end", t->end);
    json_set_flag(json, "last_resort", t->last_resort);
    return json;
}

static status persist_amount(archive *ar, double *value, double most) {
    TRY(archive_real(ar, value));
    return archive_require(ar, *value >= 0 && *value <= most, "an amount");
}

static status persist_outcome(archive *ar, void *thing) {
    task_outcome *o = thing;
    TRY(archive_whole(ar, &o->kind, OUTCOME_RETURNED));
    switch (o->kind) {
    case OUTCOME_FITS:
        TRY(persist_amount(ar, &o->thread_seconds, 1e12));
        return archive_borrowed_bytes(ar, &o->fits);
    case OUTCOME_LOOP:
        TRY(archive_size(ar, &o->loop_size, MAX_LOOP_FITS));
        TRY(archive_require(ar, o->loop_size > 0, "a loop's size"));
        TRY(persist_amount(ar, &o->progress_from, 1));
        return persist_amount(ar, &o->progress_span, 1);
    case OUTCOME_FINISHED:
        TRY(archive_borrowed_bytes(ar, &o->result));
        TRY(archive_borrowed_bytes(ar, &o->model));
        return archive_require(ar, o->result.size || o->model.size, "a job's output");
    case OUTCOME_FAILED:
    case OUTCOME_TOO_SMALL:
        TRY(archive_failure(ar, &o->error));
        return archive_require(ar, o->error.code != OK, "an error");
    default:
        return OK;
    }
}

static const archive_kind outcome_archive = {"FITDTASK", 1, "task's outcome", persist_outcome};

status task_outcome_save(ctx *cx, const task_outcome *o, buffer *out) {
    return archive_save(cx, &outcome_archive, o, out);
}

status task_outcome_load(ctx *cx, span bytes, task_outcome *out) {
    SCRATCH(tmp, cx);
    *out = (task_outcome){0};
    return archive_load(cx, &outcome_archive, bytes, tmp, out);
}

void fit_list_add(buffer *list, span fit) {
    buffer_add(list, &fit.size, sizeof fit.size);
    buffer_add(list, fit.data, fit.size);
}

status fit_list_take(ctx *cx, span *list, span *fit) {
    archive ar = {.cx = cx, .loading = true, .in = *list};
    TRY(archive_borrowed_bytes(&ar, fit));
    *list = ar.in;
    return OK;
}
