/* The JSON of an inference request. Its tensors' "data" lists never become nodes, and may hold a bare NaN. */
#pragma once

#include "core/io/tensors.h"

typedef struct {
    const cJSON *document; /* in which each "data" is a position in `lists` */
    const span *lists;
    size_t list_count;
} tensor_json;

status tensor_json_parse(ctx *, span text, arena *keep, tensor_json *out);

/* Gives the tensor the elements that its "data" member stands for, be they flat or a list of rows. */
status tensor_json_fill(ctx *, const tensor_json *, const cJSON *data, arena *keep, tensor *);
