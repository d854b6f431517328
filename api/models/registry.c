/* Listing the estimators and the steps. */
#include "core/estimators/registry.h"
#include "api/routes.h"
#include "core/steps/registry.h"

static status reply_with_all(exchange *ex, cJSON *items) {
    JSON_OWNED *document = cJSON_CreateObject();
    json_set(document, "items", items);
    json_set(document, "next", cJSON_CreateNull());
    return reply_json(ex, document);
}

static status list_estimators(exchange *ex) {
    cJSON *items = cJSON_CreateArray();
    for (size_t i = 0; i < estimator_count; i++)
        json_append(items, estimator_to_json(estimators[i]));
    return reply_with_all(ex, items);
}

const endpoint list_estimators_endpoint = {.summary = "Every estimator, with its parameters.",
                                           .handle = list_estimators};

static status list_steps(exchange *ex) {
    cJSON *items = cJSON_CreateArray();
    for (size_t i = 0; i < step_count; i++)
        json_append(items, step_to_json(all_steps[i]));
    return reply_with_all(ex, items);
}

const endpoint list_steps_endpoint = {.summary = "Every preprocessing step, with its parameters.",
                                      .handle = list_steps};
