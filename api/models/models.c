/* Training, listing and deleting models. */
#include "api/models/models.h"

#include "api/jobs/jobs.h"
#include "core/estimators/registry.h"

static status train_model(exchange *ex) {
    cJSON *request;
    TRY(exchange_document(ex, &request));
    return submit_job(ex, &training_job, request);
}

const endpoint train_model_endpoint = {
    .summary = "Train a model. The answer is a job.",
    .handle = train_model,
    .code = 202,
    QUERY(submit_query, submit_params),
    .body = BODY_DOCUMENT,
    .body_params = training_params,
};

static status list_models(exchange *ex) {
    return reply_with_page(ex, &exchange_engine(ex)->models);
}

const endpoint list_models_endpoint = {
    .summary = "List models, newest first, without their fitted attributes.",
    .handle = list_models,
    .is_brief = true,
    QUERY(list_query, list_params),
};

status reply_with_description(exchange *ex, const version_info *info, cJSON *description) {
    JSON_OWNED *document = version_to_json(&exchange_engine(ex)->models.versions, info);
    JSON_OWNED *warnings = warnings_take(&ex->warnings);
    json_merge(document, description);
    while (warnings && warnings->child)
        json_append(json_get(document, "warnings"), cJSON_DetachItemFromArray(warnings, 0));
    return reply_json(ex, document);
}

status reply_with_model(exchange *ex, const version_info *info, const model *m) {
    JSON_OWNED *description = cJSON_CreateObject();
    TRY(model_describe(&ex->cx, m, description));
    return reply_with_description(ex, info, json_move(&description));
}

static status get_model(exchange *ex) {
    repository *models = &exchange_engine(ex)->models;
    version_info info;
    const entry *loaded;
    TRY(repository_resolve(&ex->cx, models, ex->arguments[0], &info));
    TRY(repository_open(&ex->cx, models, info.id, &ex->memory, &loaded));
    return reply_with_model(ex, &info, loaded->value);
}

const endpoint get_model_endpoint = {
    .summary = "A model's settings, metrics and fitted attributes.", .handle = get_model, .is_brief = true};

static status delete_model(exchange *ex) {
    TRY(delete_named(ex, &exchange_engine(ex)->models));
    prediction_log_sweep(&exchange_engine(ex)->predictions);
    return OK;
}

const endpoint delete_model_endpoint = {
    .summary = "Delete a model.", .handle = delete_model, .code = 204, QUERY(delete_query, delete_params)};

static status model_schema(exchange *ex) {
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    const model *m = loaded->value;
    JSON_OWNED *document = cJSON_CreateObject();
    json_set_text(document, "model", loaded->info.id);
    json_set_text(document, "task", task_name(m->pipeline.predictor.classes > 0));
    json_set_text(document, "target", json_text(m->summary, "target"));
    TRY(inputs_describe(&ex->cx, &m->pipeline.inputs, document));
    format_describe(&m->pipeline.format, document);
    json_set_number(document, "threshold", output_threshold(&m->pipeline.format, NAN));
    json_set_flag(document, "probabilities", m->pipeline.format.probabilities);
    return reply_json(ex, document);
}

const endpoint model_schema_endpoint = {.summary = "A model's inputs and classes: enough to build a form.",
                                        .handle = model_schema,
                                        .is_brief = true};
