/* Which input columns each feature of a model was made from, and what became of each input on the way.
 *
 *     input columns --steps--> features --implicit imputing and coding--> matrix columns
 *
 * A feature is one column of the steps' result. It has one matrix column or, if it is one-hot coded or
 * sparse, many. */
#pragma once

#include "core/model/steps/chain.h"

/* Feature j was made from the input columns inputs[starts[j]] up to inputs[starts[j + 1]], each listed once.
 */
typedef struct {
    size_t count;
    const size_t *starts;
    const uint32_t *inputs;
} lineage;

/* `input_count` is how many columns the chain takes. */
status lineage_trace(ctx *, const chain *, size_t input_count, arena *keep, lineage *out);

/* The feature that a matrix column belongs to. */
size_t lineage_feature_of(const chain *, size_t matrix_column);

/* A value of the feature at `position`, in the units of the input column that it stands for. NaN if a step
 * made the feature in a way that cannot be undone. */
double lineage_input_value(const chain *, size_t position, double value);

/* How the steps, the implicit ones included, treat the gaps and the new values of one input column. */
typedef struct input_fate {
    bool imputed; /* a gap is filled in, so the model learnt nothing from its being a gap */
    /* Optional: from the first step that codes its values, and that step's state. */
    bool (*knows)(const void *state, double value);
    const void *state;
} input_fate;

/* Sets the chain's `fates`. */
status lineage_find_fates(ctx *, chain *, const table *in, arena *keep);
