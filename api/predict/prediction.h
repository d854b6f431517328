/* A batch of rows on its way through a model. Every prediction route shares this. */
#pragma once

#include "api/listing.h"
#include "core/io/source.h"

/* An input column to hand back: as the request spelled it, or from a dataset. */
typedef struct {
    const char *name;
    const cell *cells;
    const column *stored;
} kept_column;

typedef struct {
    const char *model_id;
    const pipeline *pipeline;
    double threshold; /* as output_class takes it */
    table given;      /* filled by the route */
    kept_column *kept;
    size_t kept_count;
    table bound;
    const double *outputs; /* output_width for each row */
} prediction;

/* Up to here, handing text to another thread would cost more than reading it. */
enum { QUICK_TEXT = 8192 };

/* For an endpoint's `is_quick`: true for little work on a model that is already loaded. The body is
 * `text_size` bytes of text, and then any binary tensors. */
bool prediction_is_quick(exchange *, const char *model_ref, size_t text_size);

status prediction_start(exchange *, const entry *model_entry, prediction **out);

/* Computes the outputs for `given`. Caveats become warnings or, if `strict`, the error. */
status prediction_run(exchange *, prediction *, bool strict);

status prediction_reply_json(exchange *, const prediction *);
status prediction_reply_csv(exchange *, prediction *);
