/* How the members of a forest or of a composite are combined into one output. */
#pragma once

#include "core/model/predictor.h"

/* Stored, so the order is fixed. */
typedef enum {
    COMBINE_MEAN,   /* of the members' values, or of their class shares */
    COMBINE_VOTE,   /* each member's class gains its weight, and softmax gives SAMME's probabilities */
    COMBINE_MEDIAN, /* the weighted median of the members' values */
    COMBINE_SUM,    /* forests only: each tree adds to a raw score, as in gradient boosting */
    COMBINE_STACK,  /* composites only: a final model takes the members' outputs as its features */
} combine_rule;

typedef struct {
    combine_rule rule;
    size_t count, classes;
    const double *weights; /* for each member; NULL if they are equal, as a forest's are in a mean or a sum */
} combination;

/* Writes, row by row, each member's choice: its class, or its value. */
typedef status (*choice_lister)(ctx *, const void *model, const design *x, double *out);

/* The outputs under COMBINE_VOTE or COMBINE_MEDIAN. */
status combine_choices(ctx *, const combination *, choice_lister, const void *model, const design *x,
                       double *out);

double combination_total_weight(const combination *);

/* Under COMBINE_VOTE, what each unit of a member's weight adds to its class's score. */
double combination_vote_scale(const combination *);

/* Persists the weights; the caller has set the rest. */
status combination_persist(archive *, combination *);
