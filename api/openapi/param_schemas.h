/* Parameter tables as JSON Schema. */
#pragma once

#include "core/base/json/params.h"

cJSON *param_schema(const param_spec *);

/* An object with the table's keys and no others. */
cJSON *params_schema(const param_spec *table);

/* Adds each estimator's and step's parameters, each analysis's request, and what those refer to. */
void add_registered_schemas(cJSON *schemas);
