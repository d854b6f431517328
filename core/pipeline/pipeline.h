/* Everything between a table's columns and a prediction: inputs, steps, the predictor, and the way back
 * from a transformed target. */
#pragma once

#include "core/model/lineage.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/problem.h"
#include "core/pipeline/recipe.h"

/* Immutable once fitted, and self-contained: it points only into its own arena. */
typedef struct {
    model_inputs inputs;
    chain steps;
    predictor predictor;
    target_transform target;
    output_format format;
} pipeline;

/* Learns from `rows` of the problem's table and from no others. `drawn` is those rows in the split's order.
 */
status pipeline_fit(ctx *, const recipe *, const problem *, row_set rows, row_set drawn, arena *keep,
                    pipeline *out);

/* What reaches the estimator: `x` holds the problem's `rows`. */
typedef struct {
    row_set rows, drawn; /* ascending, and in the order given */
    design x;
} learner_input;

/* The two halves of pipeline_fit, so that several learners can follow the same steps. The input is in `tmp`,
 * and the series may be NULL. */
status pipeline_prepare(ctx *, const recipe *, const problem *, row_set rows, arena *tmp, arena *keep,
                        pipeline *out, learner_input *);
status pipeline_learn(ctx *, const recipe *, const problem *, const learner_input *, fit_series *,
                      arena *keep, pipeline *out);

/* `bound` comes from inputs_bind. `out` gets output_width values for each of `rows`. */
status pipeline_predict(ctx *, const pipeline *, const table *bound, row_set rows, double *out);

/* Predicts `count` sets of rows of `data`, and pairs each with the truth `y`, which covers the whole table.
 */
status pipeline_score(ctx *, const pipeline *, const table *data, const double *y, const row_set *parts,
                      size_t count, arena *keep, outcomes *out);

/* About how many nanoseconds a row takes to predict. */
size_t pipeline_row_cost(const pipeline *);

status pipeline_persist(archive *, pipeline *);

/* feature_names, steps, converged, and the estimator's own attributes. */
status pipeline_describe(ctx *, const pipeline *, cJSON *fitted);
