/* One recipe's scores on every fold. */
#include "core/selection/validation.h"

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("cross_validation")},
    {.name = "", .storage = STORE_GROUP, .members = validation_params},
    {0},
};

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    validation_options options;
    cJSON *inner;
    TRY(params_parse(cx, specs, request, keep, &options));
    TRY(training_request_copy(cx, request, keep, &inner));
    *plan = TRY_NEW(cx, keep, validation, 1);
    return validation_prepare(cx, inner, &options, ALL_ROWS, data, keep, *plan);
}

static cJSON *fold_to_json(const fold_score *score) {
    cJSON *json = cJSON_CreateObject();
    json_set_count(json, "train_rows", score->rows[ON_TRAIN]);
    json_set_count(json, "test_rows", score->rows[ON_TEST]);
    json_set(json, "train", metrics_to_json(&score->metrics[ON_TRAIN]));
    json_set(json, "test", metrics_to_json(&score->metrics[ON_TEST]));
    return json;
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const validation *v = plan;
    SCRATCH(tmp, cx);
    cJSON *result = validation_start_result("cross_validation", v, out);
    contender only = {0};
    TRY(validation_recipe(cx, v, tmp, &only.recipe, result));
    experiment e = {&v->training.problem, &v->folds, &only, 1, v->scoring, .solves_threshold = true};
    TRY(experiment_run(cx, &e, tmp));
    cJSON *list = json_set(result, "folds", cJSON_CreateArray());
    for (size_t fold = 0; fold < v->folds.count; fold++)
        json_append(list, fold_to_json(&only.scores[fold]));
    contender_describe(&e, &only, result);
    const cJSON *warning;
    cJSON_ArrayForEach(warning, json_get(result, "warnings"))
        ctx_warn(cx, json_text(warning, "code"), "%s", json_text(warning, "message"));
    contender_warn_undefined(cx, &e, &only);
    analysis_add_warnings(cx, result);
    return OK;
}

const job_kind cross_validation_analysis = {
    .name = "cross_validation",
    .summary = "A training request's scores on each fold of all the rows. Steps are refitted in each.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
