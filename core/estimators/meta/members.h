/* Members that are small pipelines, each with its own estimator and steps: what voting, stacking, calibration
 * and the blend are made of. */
#pragma once

#include "core/estimators/registry.h"
#include "core/model/composite.h"
#include "core/steps/registry.h"

enum { MAX_LISTED_MEMBERS = 100 };

/* Such an ensemble hands every column on as it is, for each member's own steps. */
#define PIPELINE_MEMBER_TAGS (TAKES_MISSING | TAKES_CATEGORIES | TAKES_SPARSE | RANDOMISED)

typedef struct {
    learner_config learner;
    step_list steps;
    const cJSON *request; /* {estimator, params, steps} */
} member_config;

typedef struct {
    size_t count;
    const member_config *items;
} member_list;

extern const param_spec member_params[];
status member_list_parse(ctx *, const param_value *, arena *keep, void *field);

/* The row for "estimators", whose field is a member_list. */
#define MEMBERS_PARAM(owner)                                                                                 \
    PARAM_FIELD(owner, estimators, member_list),                                                             \
        .storage = STORE_VALUE, .forms = FORM_LIST | FORM_NULL, .item_forms = FORM_OBJECT,                   \
        .members = member_params, .parse = member_list_parse,                                                \
        .doc = "The members, each with its own steps. One that cannot take a sparse column goes without "    \
               "it. Null means a linear model and a small forest."

/* Every member must suit the task and, if asked, give probabilities. */
status member_list_check(ctx *, member_list, estimator_kind, bool need_probabilities);

/* `given`, or the default members if it is empty. */
status member_list_or_default(ctx *, member_list given, bool for_classes, arena *keep, member_list *out);

/* Fits the steps and the estimator. `validation` may be NULL; see samples.validation. Members that differ in
 * `stream` make different random draws. */
status member_fit(ctx *, const member_config *, const samples *training, const samples *validation,
                  size_t stream, arena *keep, member *out);

/* Fits each member to all the samples, in parallel, and makes `out` their plain mean. */
status members_fit_all(ctx *, member_list, const samples *, arena *keep, composite *out);

/* The folds of an ensemble's own cross-validation, with their test rows one fold after another. */
typedef struct {
    folds folds;
    size_t count; /* of the folds that are used, which are the last */
    split *splits;
    size_t *starts; /* of each fold's test rows in `tested`, and the end of the last */
    samples tested;
} cross_validation;

/* Divides the samples into up to `most` folds, of which `used` at most are used. */
status cross_validation_plan(ctx *, const samples *, size_t most, size_t used, arena *keep,
                             cross_validation *out);

/* Fits a member without a fold's test rows. With `stops_on_them`, those are its validation rows. */
status member_fit_fold(ctx *, const member_config *, const samples *, const cross_validation *, size_t fold,
                       bool stops_on_them, arena *keep, member *out);

/* Writes a fold's part of `outputs`, which has predictor_outputs values for each row of `tested`. */
status member_predict_fold(ctx *, const member *, const cross_validation *, size_t fold, double *outputs);

#define CV_PARAM(owner)                                                                                      \
    MIXED(owner, cv, FORM_WHOLE | FORM_NULL),                                                                \
        .range = BETWEEN(2, 100), .doc = "The most folds, which follow the request's split. Null means 5."

static inline size_t most_folds(param_value cv) {
    return (size_t)param_number_or(cv, 5);
}
