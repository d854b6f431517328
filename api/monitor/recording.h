/* predict?id=: handing a request's records to the prediction log, and its rows to the shadows. */
#pragma once

#include "api/predict/prediction.h"
#include "core/monitor/prediction_ids.h"

/* The route sets `id_name` and, if the rows are a dataset's, `request.dataset`. It zeroes the rest. */
typedef struct {
    const char *id_name;
    shadow_request request;
    prediction_batch batch;
} recording;

/* After prediction_run: reads the ids, and makes the records. `reading` is how the body was read. */
status recording_prepare(exchange *, const prediction *, const read_options *reading, recording *);

/* Call it once the reply is made, so that only predictions that were answered are recorded. It fails only
 * if the reply has. */
status recording_submit(exchange *, const recording *);
