/* ?explain=: each row's contributions, or its few largest as reasons. */
#pragma once

#include "api/predict/prediction.h"

static inline bool explanations_wanted(prediction_options options) {
    return param_is_set(options.explain) && options.explain.number > 0;
}

/* Call before predicting, so that a request that is too costly is refused at once. */
status explanations_start(exchange *, prediction *);

/* `outputs` are those of the scored rows, one after another. */
status explanations_compute(exchange *, prediction *, const double *outputs);

/* Members of a JSON reply, each after a comma. */
status explanations_write_json(exchange *, const prediction *);

/* The /v2 output "base", or else "contributions". Its numbers go to `packed` unless that is NULL. */
void explanations_write_tensor(buffer *, buffer *packed, const prediction *, bool base);

/* CSV cells, each before a comma. */
status explanations_write_headings(exchange *, const prediction *);
void explanations_write_cells(buffer *, const prediction *, size_t row);
