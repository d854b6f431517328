/* The shapes of requests and replies, which api/openapi/shapes.txt writes in a short notation, as JSON
 * Schema. */
#pragma once

#include "core/base/json/json.h"

/* Each is an object. The last two are keyed by route name, and hold OpenAPI "content" objects. */
typedef struct {
    cJSON *schemas, *requests, *replies;
} shapes;

/* The caller provides the three objects, and this adds to them. */
status shapes_read(ctx *, const shapes *into);

/* {"$ref": ...} to one of the schemas. */
cJSON *shape_reference(const char *name);
