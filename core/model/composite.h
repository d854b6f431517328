/* The composite form: members of any form, whose outputs are combined. A member may see only some of the
 * features, have steps of its own, and be calibrated:
 *
 *     features --choose--> --steps--> predictor --calibration--> one member's outputs
 *
 * A composite whose members have steps takes its columns as they are, with their gaps and categories. */
#pragma once

#include "core/model/calibration.h"
#include "core/model/combine.h"
#include "core/model/steps/chain.h"

enum { MAX_MEMBERS = 100000 };

typedef struct {
    size_t feature_count;
    const uint32_t *features; /* those that it sees; none for all */
    chain *steps;             /* NULL if it takes the features as the composite was given them */
    predictor predictor;
    calibration calibration;
} member;

typedef struct {
    combination combine;
    member *members;
    /* Under COMBINE_STACK: what makes the output from the members', and with `passthrough` from the features
     * too. */
    member *final;
    bool passthrough;
} composite;

extern const model_form composite_form;

/* NULL if it has another form. */
static inline const composite *composite_of(const predictor *p) {
    return p->form == &composite_form ? p->model : NULL;
}

/* What reaches the member's predictor. */
status member_design(ctx *, const member *, const design *x, arena *keep, design *out);

/* Row by row, predictor_outputs values. */
status member_predict(ctx *, const member *, const design *x, double *out);

static inline bool member_only_votes(const member *m) {
    return m->predictor.classes && !(m->predictor.tags & HAS_PROBABILITIES) &&
           m->calibration.method == CALIBRATE_NOTHING;
}

/* What a member gives to a mean: its value or its probabilities. A classifier that has no probabilities gives
 * 1 to the class that it predicts. */
status member_shares(ctx *, const member *, const design *x, double *out);

size_t member_row_cost(const member *);

/* A choice_lister. */
status composite_choices(ctx *, const void *model, const design *x, double *out);

/* What a stack's final member is given, for the rows of `x`: score_count(classes) columns from each member,
 * and then any features that pass through. `outputs` holds what each member predicted for those rows, one
 * after another. Its features have only their kinds and columns, for the final member's steps to read. */
status stack_design(ctx *, const composite *, const double *outputs, const design *x, arena *keep,
                    design *out);

/* Persists the members, without the rule that combines them. */
status composite_persist_members(archive *, composite *);
