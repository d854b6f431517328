/* What the one-hot, dummy and effect encoders share: a column for each code but the reference. */
#pragma once

#include "core/steps/coding.h"

/* What an unseen level gives. Stored, so the order is fixed. */
typedef enum { UNKNOWN_MEAN, UNKNOWN_REFUSED, UNKNOWN_ZEROS, UNKNOWN_INFREQUENT } unknown_rule;

typedef struct {
    coding coding;
    uint32_t reference; /* the code that has no column, or NOT_FOUND */
    bool contrasts;     /* the reference is -1 in every column, not 0 */
    unknown_rule unknown;
    bool as_category; /* the columns are not written out; see step_input.most_indicators */
} indicators;

/* Makes the reference the code of `level`, where null is missing. `field` is for the error. */
status indicators_refer_to(ctx *, indicators *, const step_input *, const cJSON *level, const char *field);

/* Ends a fit, once all but `as_category` is set. */
void indicators_finish(indicators *, const step_input *);

status indicators_outputs(ctx *, const void *state, const step_input *, arena *keep, step_output *);
status indicators_apply(ctx *, const void *state, const step_block *);
status indicators_persist(archive *, const step_input *, void *state);
status indicators_describe(ctx *, const void *state, const step_input *, cJSON *fitted);

/* For the encoders that always have a reference level. */
typedef struct {
    param_value reference;
    const cJSON **levels; /* for each column */
} reference_params;

extern const param_spec reference_specs[];

status reference_prepare(ctx *, void *params, const step_input *, arena *keep);

status indicators_fit_with_reference(ctx *, const reference_params *, bool contrasts, const step_input *,
                                     arena *keep, indicators *);

/* The members of a step that are the same for all three. */
#define INDICATOR_STEP                                                                                       \
    .takes = CATEGORIES, .accepts = NUMBERS | CATEGORIES | DATES, .tags = STEP_GAPLESS, .version = 1,        \
    .state_size = sizeof(indicators), .outputs = indicators_outputs, .apply = indicators_apply,              \
    .persist = indicators_persist, .describe = indicators_describe, .knows = coding_knows
