/* Holds the daemon's replies to its own OpenAPI document. */
#pragma once

#include "tests/support/client.h"

const cJSON *openapi_document(void);

/* Where the value first departs from the schema, or NULL. It knows the keywords that fitd's document uses.
 * Unlike JSON Schema, it refuses a member that an object's schema does not mention. */
const char *schema_fault(const cJSON *schema, const cJSON *value);

/* Fails the test unless the document allows this reply. send_request calls it for every one. */
void check_against_openapi(const char *method, const char *path, response);
