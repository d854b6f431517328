/* What the routes that answer with a model's document share. */
#pragma once

#include "api/routes.h"
#include "core/pipeline/model.h"

/* The exchange's warnings follow the model's own. */
status reply_with_model(exchange *, const version_info *, const model *);

/* The same from what model_describe made, which it takes. */
status reply_with_description(exchange *, const version_info *, cJSON *description);
