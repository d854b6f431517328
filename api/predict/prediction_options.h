/* What a caller may ask of a prediction. One table serves /v1's query and /v2's "parameters", so a new option
 * is a field here and a row in prediction_params. prediction_start checks it against the model. */
#pragma once

#include "api/predict/threshold.h"

typedef struct {
    bool strict;
    bool nulls_bad_rows;
    threshold_query cut;
    param_value interval, explain;
} prediction_options;

extern const param_spec prediction_params[];

/* From /v2's "parameters", which may be NULL. Unknown ones pass, since clients add their own. */
status prediction_options_parse(ctx *, const cJSON *parameters, arena *keep, prediction_options *out);
