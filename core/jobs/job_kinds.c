#include "core/jobs/job_kinds.h"

#include "core/selection/automatic.h"

static status prepare_training(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    *plan = TRY_NEW(cx, keep, training, 1);
    TRY(training_prepare(cx, request, data, keep, *plan));
    return automatic_check(cx, *plan);
}

static status run_training(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    training t = *(const training *)plan;
    if (t.recipe.learner.estimator)
        return training_run(cx, &t, model_memory, &out->model);
    SCRATCH(tmp, cx);
    ctx choosing = ctx_stage(cx, 0, 0.7);
    TRY(ctx_adopt(cx, &choosing, automatic_choose(&choosing, &t, EFFORT_NORMAL, tmp)));
    ctx fitting = ctx_stage(cx, t.choice ? 0.7 : 0, 1);
    return ctx_adopt(cx, &fitting, training_run(&fitting, &t, model_memory, &out->model));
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
