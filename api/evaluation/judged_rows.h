/* What the evaluation routes share: the choice of rows to judge a model on, and the frame of the reply. */
#pragma once

#include "api/listing.h"
#include "core/pipeline/evaluation_set.h"

typedef struct {
    int on;
    const char *dataset;
    bool unseen;
} rows_query;

extern const param_spec judged_rows_params[];

/* Whether the rows are all the held-out ones, whose outcomes the model stores. */
bool are_held_out(rows_query);

typedef struct {
    const entry *entry;
    const model *model;
    cJSON *document; /* the reply so far; it belongs to the exchange */
} judgement;

/* Opens the model that the path names. */
status judgement_start(exchange *, judgement *out);

/* Both note the choice in the document. Only the held-out outcomes need no dataset, and no read scope. */
status judgement_rows(exchange *, const judgement *, rows_query, evaluation_set *out);
status judgement_outcomes(exchange *, const judgement *, rows_query, outcomes *out);

/* Sends the document, with the exchange's warnings. */
status reply_with_warnings(exchange *, cJSON *document);
