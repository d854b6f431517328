/* The composite form: members of any form, each on some of the features, whose outputs are combined. */
#pragma once

#include "core/model/combine.h"

enum { MAX_MEMBERS = 100000 };

typedef struct {
    predictor predictor;
    size_t feature_count;
    const uint32_t *features; /* those that it sees; none for all */
} member;

typedef struct {
    combination combine;
    member *members;
} composite;

extern const model_form composite_form;

/* NULL if it has another form. */
static inline const composite *composite_of(const predictor *p) {
    return p->form == &composite_form ? p->model : NULL;
}

/* What a member gives to a mean, row by row: its value or its probabilities. A classifier that has no
 * probabilities gives 1 to the class that it predicts. */
status member_shares(ctx *, const member *, const design *x, double *out);

/* A choice_lister. */
status composite_choices(ctx *, const void *model, const design *x, double *out);

/* Persists the members, without the rule that combines them. */
status composite_persist_members(archive *, composite *);
