/* What cross_validation, search and learning_curve share: a training request together with "cv". */
#pragma once

#include "core/pipeline/job_kind.h"
#include "core/selection/experiment.h"
#include "core/selection/recipe_edit.h"

typedef struct {
    training_options training;
    param_value cv;
} validation_options;

extern const param_spec validation_params[];

typedef struct {
    training training;
    folds folds;
    scorer scoring;
} validation;

typedef enum { ALL_ROWS, TRAINING_ROWS } validation_rows;

/* `request` comes from training_request_copy; its "split" is brought into line with "cv". */
status validation_prepare(ctx *, cJSON *request, const validation_options *, validation_rows, training_data,
                          arena *keep, validation *out);

/* Sets `scoring`: the one called `name` or, if that is NULL, what the models are for. */
status validation_choose_scoring(ctx *, const char *name, scorer purpose, validation *);

/* Starts the result, with the target, the estimator and the folds. */
cJSON *validation_start_result(const char *kind, const validation *, job_output *out);

/* The request's recipe or, if that names no estimator, the one that fitd would choose. Describes it. */
status validation_recipe(ctx *, const validation *, arena *keep, recipe *out, cJSON *result);
