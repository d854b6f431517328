/* Why a row got its output: base + the sum of each input column's contribution = the output, on a scale.
 *
 * A classifier's output is that of the positive class if it has two, and otherwise that of the predicted one.
 */
#pragma once

#include "core/pipeline/pipeline.h"

typedef enum { SCALE_VALUE, SCALE_LOG_ODDS, SCALE_PROBABILITY, SCALE_SCORE } output_scale;

/* In the order of output_scale. */
extern const char *const output_scale_names[];

/* What explaining one model needs. It is made for each request, so loading a model pays nothing for it. */
typedef struct {
    const pipeline *pipeline;
    output_scale scale;
    const struct explanation_method *method;
    const uint32_t *input_of; /* for each feature, the input column that it was made from; NULL if sampled */
    const void *state;        /* the method's own */
    size_t tile_rows;         /* in one parallel task */
    double row_cost, tile_cost; /* in nanoseconds, roughly */
} explainer;

status explainer_start(ctx *, const pipeline *, arena *keep, explainer *out);

/* E_TOO_LARGE if explaining so many rows would take too long. `remedy` ends the message. */
status explainer_check_cost(ctx *, const explainer *, size_t rows, const char *remedy);

/* Whether so many rows take at most about `nanoseconds`. Finding that out is itself quick. */
bool explaining_is_quick(ctx *, const pipeline *, size_t rows, size_t nanoseconds);

/* `outputs` are pipeline_predict's for the same `rows` of `bound`. Writes each row's base, and its
 * contributions row by row. A row's results do not depend on the other rows or on the number of threads. */
status explain_rows(ctx *, const explainer *, const table *bound, row_set rows, const double *outputs,
                    double *base, double *contributions);

/* A row of outputs as one number on the explainer's scale. */
double explainer_output(const explainer *, const double *outputs, size_t class);
