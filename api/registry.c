/* GET /v1/steps */
#include "api/routes.h"
#include "core/estimators/registry.h"

static status list_steps(exchange *ex) {
    JSON_OWNED *document = cJSON_CreateObject();
    cJSON *items = json_set(document, "items", cJSON_CreateArray());
    for (size_t i = 0; i < step_count; i++)
        json_append(items, step_to_json(all_steps[i]));
    json_set(document, "next", cJSON_CreateNull());
    return reply_json(ex, document);
}

const endpoint list_steps_endpoint = {.summary = "Every preprocessing step, with its parameters.",
                                      .handle = list_steps};
