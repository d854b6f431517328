/* A training request, from JSON to a finished model. */
#pragma once

#include "core/data/split.h"
#include "core/pipeline/model.h"

typedef struct {
    const char *name, *dataset, *estimator, *scoring;
    problem_options problem;
    param_value params, steps, split, effort, promote;
} training_options;

enum { EFFORT_QUICK, EFFORT_NORMAL, EFFORT_BEST };

extern const param_spec training_params[];

/* The stored things that a request names. */
typedef struct {
    const table *data; /* "dataset" */
    const table *test; /* "split.test_dataset"; NULL without one */
    const cJSON *live; /* the document of the version that "name" means now; NULL if there is none */
    const struct job_sources *sources; /* for an analysis of stored models; see core/monitor/comparison.h */
} training_data;

/* A request that has passed every check that needs no fitting. It borrows the request and the data. */
typedef struct {
    const cJSON *request;
    training_options options;
    recipe recipe;
    problem problem;
    split_options split_options;
    split split;
    test_set test;       /* what is held out: `split.test` of the problem's table, or the test dataset */
    const cJSON *choice; /* how the recipe was chosen, as members for the model's document; may be NULL */
} training;

status training_prepare(ctx *, const cJSON *request, training_data, arena *keep, training *out);

/* What the automatic choice optimises. */
status training_scorer(ctx *, const training *, scorer *out);

/* Fits and scores. The recipe must have an estimator by now.
 * The ctx's warnings, those from preparing included, go into the model. */
status training_run(ctx *, const training *, arena *keep, model **out);
