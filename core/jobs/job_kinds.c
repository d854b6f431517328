#include "core/jobs/job_kinds.h"

static status prepare_training(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    *plan = TRY_NEW(cx, keep, training, 1);
    return training_prepare(cx, request, data, keep, *plan);
}

static status run_training(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    return training_run(cx, plan, model_memory, &out->model);
}

const job_kind training_job = {
    .name = "training",
    .summary = "Train a model.",
    .params = training_params,
    .prepare = prepare_training,
    .run = run_training,
};

const job_kind *job_kind_find(const char *name) {
    for (size_t i = 0; i < analysis_count; i++)
        if (text_equal(analyses[i]->name, name))
            return analyses[i];
    return text_equal(training_job.name, name) ? &training_job : NULL;
}
