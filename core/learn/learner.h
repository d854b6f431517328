/* Running any estimator: the checks and bookkeeping that all of them share, nested ones included. */
#pragma once

#include "core/learn/estimator.h"

/* An estimator with checked parameters. */
typedef struct {
    const estimator *estimator;
    const void *params;
    const cJSON *in_effect; /* every parameter, defaults included */
    unsigned tags;
    fit_report *report; /* for the caller to set, if it wants one */
} learner_config;

/* `given` is the "params" object, or NULL. It must outlive the config. */
status learner_configure(ctx *, const estimator *, const cJSON *given, arena *keep, learner_config *out);

static inline scorer learner_purpose(const learner_config *config) {
    const estimator *e = config->estimator;
    return e->purpose ? e->purpose(config->params) : usual_scorer(e->kind == CLASSIFIER);
}

/* Unlike an estimator's `fit`, this accepts rows of zero weight and classes with no rows. */
status learner_fit(ctx *, const learner_config *, const samples *, arena *keep, predictor *out);

/* The same as part of a series, or alone if that is NULL. */
status learner_fit_next(ctx *, const learner_config *, const samples *, fit_series *, arena *keep,
                        predictor *out);

/* For a solver that ran out of iterations. */
void warn_not_converged(ctx *, size_t iterations);
