/* What the evaluation routes share: the choice of rows to judge a model on, and the frame of the reply. */
#pragma once

#include "api/listing.h"
#include "core/monitor/time_window.h"
#include "core/pipeline/evaluation_set.h"

enum { ON_HELD_OUT, ON_TRAINING_ROWS, ON_OUT_OF_FOLD, ON_LIVE };
enum { BY_DAY, BY_WEEK };

typedef struct {
    int on;
    const char *dataset;
    bool unseen;
    time_window window;
    param_value by;
} rows_query;

/* Routes that need the rows' features take the first. Those that need only outcomes can also judge on live
 * ones, and take the second. */
extern const param_spec judged_rows_params[], judged_outcomes_params[];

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

/* judgement_outcomes, with the rows' weights if they have any. */
status judgement_weighted_outcomes(exchange *, const judgement *, rows_query, outcomes *out);

/* Adds to the judgement's document what a route says about some outcomes. */
typedef status (*outcomes_describer)(exchange *, const judgement *, const outcomes *);

/* Checks that the query's choices agree, and notes them in the document. */
status judgement_check_choice(exchange *, const judgement *, rows_query);

/* Those that the model stored. Without any, it is cross-validated now, which needs its dataset. */
status judgement_out_of_fold(exchange *, const judgement *, outcomes *out);

/* Restates `report`, a copy of the model's "metrics", for the threshold that `format` has. Where the training
 * rows cannot be scored again, their metrics that depend on it become null. */
status judgement_rescore(exchange *, const judgement *, const output_format *format, cJSON *report);

/* Sends the document, with the exchange's warnings. */
status reply_with_warnings(exchange *, cJSON *document);
