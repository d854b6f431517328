/* What the encoders share: a column's categories, and the code that each is given. */
#pragma once

#include "core/data/labels.h"
#include "core/steps/step.h"

typedef struct {
    param_value categories, min_frequency, max_categories;
    const cJSON **listed; /* the categories of each column */
} coding_params;

extern const param_spec coding_specs[];

/* Codes follow the categories' order. Then come the one for missing, and the one that infrequent
 * categories share. */
typedef struct {
    labels categories;
    const uint32_t *codes; /* for each category, and then for missing, which may be NOT_FOUND */
    size_t code_count;
    uint32_t infrequent;  /* NOT_FOUND if no category is */
    const double *shares; /* for each code, of the training rows that have any */
    /* The column's values that are categories, ascending, and which category each is. */
    size_t value_count;
    const double *values;
    const uint32_t *category_of;
} coding;

typedef struct {
    bool missing_is_level;
    bool allows_unlisted; /* a training value that "categories" leaves out is unknown, and no error */
} coding_rules;

/* For step.prepare, where the parameters start with coding_params. */
status coding_prepare(ctx *, void *params, const step_input *, arena *keep);

status coding_fit(ctx *, const coding_params *, coding_rules, const step_input *, arena *keep, coding *out);

/* NOT_FOUND for a value that is unknown. */
uint32_t coding_find(const coding *, double value);

/* For step.knows, where the state starts with a coding. */
bool coding_knows(const void *state, double value);

static inline status coding_refuse_unknown(ctx *cx, const step_block *b) {
    return fail_at(cx, "",
                   "\"%.80s\" has a level that training never saw, and the encoder's \"handle_unknown\" is "
                   "\"error\". Correct it, or train without that parameter.",
                   step_column(&b->in, 0)->name);
}

status coding_persist(archive *, coding *);

/* Sets "categories" and "infrequent_categories". */
status coding_describe(ctx *, const coding *, cJSON *fitted);
