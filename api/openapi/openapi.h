#pragma once

#include "core/base/json/json.h"

/* The OpenAPI 3.1 document, made from the route table, the parameter tables and api/openapi/shapes.txt. */
status openapi_build(ctx *, cJSON **out);
