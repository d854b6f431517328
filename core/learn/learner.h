/* Running any estimator: the checks and bookkeeping that all of them share, nested ones included. */
#pragma once

#include "core/learn/estimator.h"

/* An estimator with checked parameters. */
typedef struct {
    const estimator *estimator;
    const void *params;
    const cJSON *in_effect; /* every parameter, defaults included */
    unsigned tags;
} learner_config;

/* `given` is the "params" object, or NULL. It must outlive the config. */
status learner_configure(ctx *, const estimator *, const cJSON *given, arena *keep, learner_config *out);

/* A fitted estimator. It is immutable, so threads share it. */
typedef struct {
    const estimator *estimator;
    unsigned tags;
    size_t width, classes;
    /* The classes that had any weight, which are all that `model` knows. With just one there is no model. */
    size_t known_count;
    const uint32_t *known;
    void *model;
} learner;

/* Unlike an estimator's `fit`, this accepts rows of zero weight and classes with no rows. */
status learner_fit(ctx *, const learner_config *, const samples *, arena *keep, learner *out);

/* The same as part of a series, or alone if that is NULL. */
status learner_fit_next(ctx *, const learner_config *, const samples *, fit_series *, arena *keep,
                        learner *out);

static inline size_t learner_outputs(const learner *l) {
    return MAX(l->classes, 1);
}

/* Fills `out` with learner_outputs values for each row of `x`, in parallel blocks. */
status learner_predict(ctx *, const learner *, const design *x, double *out);

/* Persists all but `estimator`, which the caller has set. It checks against archive.width and
 * archive.classes. */
status learner_persist(archive *, learner *);

status learner_describe(ctx *, const learner *, cJSON *fitted);

/* NULL if it has none. */
static inline const struct tree_set *learner_trees(const learner *l) {
    return l->estimator->trees && l->known_count != 1 ? l->estimator->trees(l->model) : NULL;
}

/* For a solver that ran out of iterations. */
void warn_not_converged(ctx *, size_t iterations);
