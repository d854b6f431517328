#include "core/jobs/job_kinds.h"

static status prepare_training(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    *plan = TRY_NEW(cx, keep, training, 1);
    return training_prepare(cx, request, data, keep, *plan);
}

static status run_training(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    return training_run(cx, plan, model_memory, &out->model);
}

const job_kind training_job = {"training", prepare_training, run_training};

const job_kind *job_kind_find(const char *name) {
    static const job_kind *const kinds[] = {&training_job};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(kinds[i]->name, name))
            return kinds[i];
    return NULL;
}
