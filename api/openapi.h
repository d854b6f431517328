#pragma once

#include "core/base/json.h"

/* The OpenAPI 3.1 document, made from the route table, the parameter tables and api/shapes.txt. */
status openapi_build(ctx *, cJSON **out);
