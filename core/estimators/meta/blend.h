/* What the parts of the blend share. */
#pragma once

#include "core/estimators/meta/members.h"
#include "core/metrics/metrics.h"

/* One member on one fold. */
typedef struct {
    member member;
    double seconds;
    failure error;         /* its code is OK if there was none */
    const cJSON *warnings; /* NULL if there are none */
} fold_fit;

typedef struct {
    const member_config *config;
    arena memory; /* of its models, which are kept only if it gets a weight */
    warning_list warnings;
    fold_fit *fits;
    size_t fitted;   /* how many folds it has finished, from the first */
    double *outputs; /* for the tested rows of those folds */
    double loss, weight;
    size_t row_cost; /* in nanoseconds, if it is kept */
} candidate;

typedef struct {
    const samples *samples;
    cross_validation cv;
    output_format format;
    scorer scoring;
    size_t most_row_cost;
    size_t count;
    candidate *candidates;
    const double *actual; /* the tested rows' targets, in their own units */
    double *blended;      /* the weighted mean of the candidates' outputs */
} blend;

/* Sets `actual`. */
status blend_restore_targets(ctx *, blend *, arena *keep);

/* The tested rows of the folds from `first` up to `end`, in the target's own units. `outputs` are for the
 * tested rows from the first fold on. */
status blend_outcomes(ctx *, const blend *, const double *outputs, size_t first, size_t end, arena *keep,
                      outcomes *out);

/* Sets `blended`, and the `loss` and `weight` of each candidate that has finished these first `folds`. */
status blend_select(ctx *, blend *, size_t folds);

/* NULL unless the candidate failed on some fold. */
const failure *candidate_error(const blend *, const candidate *);

/* Sets "leaderboard" and "selection". */
status blend_describe(ctx *, blend *, cJSON *into);
