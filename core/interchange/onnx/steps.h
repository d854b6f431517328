/* Steps as ONNX. A column is a [rows, 1] tensor of the doubles that it holds in fitd: NaN for a gap, a
 * level's number for a category. A sparse column is written out in full, and free text is a tensor of
 * strings. */
#pragma once

#include "core/interchange/onnx/formulas.h"
#include "core/model/steps/chain.h"
#include "core/steps/power_transformer.h"

/* One state of a step, with its input columns and room for its outputs. */
typedef struct {
    const step *step;
    const void *state;
    step_input in;
    const operand *inputs;
    size_t output_count;
    operand *outputs;
} step_export;

/* Gives the columns after the chain's stages, from those that `schema` describes. */
status export_stages(graph *, const chain *, const table *schema, const operand *columns,
                     const operand **out);

/* power_invert. */
operand export_power_inverse(graph *, const power_state *, operand);

/* For steps.c, from encoders.c, quantiles.c, dates.c and text.c. */
status export_encoder(graph *, const step_export *);
status export_target_encoder(graph *, const step_export *);
status export_quantiles(graph *, const step_export *);
status export_date_parts(graph *, const step_export *);
status export_tfidf(graph *, const step_export *);
