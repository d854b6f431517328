/* A batch of rows on its way through a model. Every prediction route shares this. */
#pragma once

#include "api/listing.h"
#include "api/predict/prediction_options.h"
#include "core/io/source.h"

/* An input column to hand back: as the request spelled it, or from a dataset. */
typedef struct {
    const char *name;
    const cell *cells;
    const column *stored;
} kept_column;

typedef struct {
    const char *model_id;
    const model *model;
    const pipeline *pipeline;
    prediction_options options;
    double threshold; /* as output_class takes it */

    /* Filled by the route. */
    table given;
    row_fault *faults;        /* for each row; NULL unless bad rows are to be nulls */
    const row_source *source; /* knows the rows' lines; NULL if they came in no file */
    kept_column *kept;
    size_t kept_count;

    /* Filled by prediction_run. */
    table bound;
    row_set scored;                    /* the rows that are not bad */
    const double *outputs;             /* output_width for each row of `given`; NaN for a bad one */
    const double *lower, *upper;       /* likewise, if an interval was asked for */
    struct explanations *explanations; /* NULL unless they were asked for */
} prediction;

static inline bool prediction_is_null(const prediction *p, size_t row) {
    return p->faults && p->faults[row];
}

/* For each row of a loop that writes the reply: stops it once the client has gone or the memory has run out.
 */
static inline status prediction_poll(exchange *ex, size_t row) {
    enum { ROWS_PER_POLL = 256 };
    if (row % ROWS_PER_POLL)
        return OK;
    TRY(buffer_status(&ex->cx, &ex->reply));
    return ctx_poll(&ex->cx);
}

/* Up to here, handing text to another thread would cost more than reading it. */
enum { QUICK_TEXT = 8192 };

/* For an endpoint's `is_quick`: true for little work on a model that is already loaded. The body is
 * `text_size` bytes of text, and then any binary tensors. */
bool prediction_is_quick(exchange *, const char *model_ref, size_t text_size);

/* The same for a prediction that is also to be explained. */
bool explanation_is_quick(exchange *, const char *model_ref, size_t text_size);

/* Checks the options against the model, and names the model in the reply's headers. */
status prediction_start(exchange *, const entry *model_entry, prediction_options, prediction **out);

/* Refuses a batch whose outputs and `unread_columns` more columns could never fit together, before the first
 * of them evicts anything. */
status prediction_check_size(exchange *, const prediction *, size_t rows, size_t unread_columns);

/* Computes the outputs for `given`. Under `strict`, what would be a warning about it is the error. */
status prediction_run(exchange *, prediction *);

/* Counts the rows towards the model's drift. Call it last, since a handler that runs out of memory is run
 * again. */
status prediction_count(exchange *, const entry *model_entry, const prediction *);

status prediction_reply_json(exchange *, const prediction *);
status prediction_reply_csv(exchange *, prediction *);
