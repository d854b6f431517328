/* Voting: the weighted mean of several models' predictions, probabilities or votes. */
#include "core/estimators/meta/members.h"

enum { VOTE_HARD, VOTE_SOFT };

typedef struct {
    member_list estimators;
    param_value weights;
    int voting;
} voting_params;

static const param_spec regressor_specs[] = {
    {MEMBERS_PARAM(voting_params)},
    {MIXED(voting_params, weights, FORM_LIST | FORM_NULL), .item_forms = FORM_REAL,
     .range = BETWEEN(0, 1e100), .doc = "One for each member. Null makes them equal."},
    {INERT("n_jobs", FORM_WHOLE)},
    {INERT("verbose", FORM_WHOLE | FORM_FLAG)},
    {0},
};

static const param_spec classifier_specs[] = {
    {.name = "", .storage = STORE_GROUP, .members = regressor_specs},
    {CHOICE(voting_params, voting, VOTE_HARD), .words = WORDS("hard", "soft"),
     .doc = "Count the members' labels, or average their probabilities."},
    {INERT("flatten_transform", FORM_FLAG)},
    {0},
};

static status check_classifier(ctx *cx, const void *params) {
    const voting_params *p = params;
    return member_list_check(cx, p->estimators, CLASSIFIER, p->voting == VOTE_SOFT);
}

static status check_regressor(ctx *cx, const void *params) {
    return member_list_check(cx, ((const voting_params *)params)->estimators, REGRESSOR, false);
}

static status read_weights(ctx *cx, const cJSON *given, size_t count, arena *keep, const double **out) {
    if ((size_t)cJSON_GetArraySize(given) != count)
        return fail_at(cx, "params.weights", "There are %d weights for %zu members. Give one for each.",
                       cJSON_GetArraySize(given), count);
    double *weights = TRY_RAW(cx, keep, double, count), total = 0;
    *out = weights;
    for (const cJSON *item = given->child; item; item = item->next)
        total += *weights++ = item->valuedouble;
    return total > 0 ? OK : fail_at(cx, "params.weights", "Every weight is 0. Raise at least one.");
}

static status fit(ctx *cx, const void *params, const samples *s, arena *keep, predictor *out) {
    const voting_params *p = params;
    composite *c = out->model;
    SCRATCH(tmp, cx);
    member_list list;
    const double *weights = NULL;
    TRY(member_list_or_default(cx, p->estimators, s->classes > 0, tmp, &list));
    if (param_is_set(p->weights))
        TRY(read_weights(cx, p->weights.json, list.count, keep, &weights));
    TRY(members_fit_all(cx, list, s, keep, c));
    c->combine.weights = weights;
    /* A member without probabilities casts one vote. */
    for (size_t i = 0; p->voting == VOTE_HARD && i < list.count; i++)
        c->members[i].predictor.tags &= ~(unsigned)HAS_PROBABILITIES;
    return OK;
}

#define MEMBERS_DIFFERENCE "A member is `{estimator, params, steps}`, and has no name."

const estimator voting_classifier_estimator = {
    .name = "VotingClassifier",
    .summary = "The majority, or the mean probabilities, of several classifiers.",
    .differences =
        MEMBERS_DIFFERENCE " Hard voting gives each class's share of the votes as its probability.",
    .kind = CLASSIFIER,
    .tags = PIPELINE_MEMBER_TAGS | HAS_PROBABILITIES,
    .form = &composite_form,
    .params = classifier_specs,
    .params_size = sizeof(voting_params),
    .check = check_classifier,
    .fit = fit,
};

const estimator voting_regressor_estimator = {
    .name = "VotingRegressor",
    .summary = "The mean of several regressors.",
    .differences = MEMBERS_DIFFERENCE,
    .kind = REGRESSOR,
    .tags = PIPELINE_MEMBER_TAGS,
    .form = &composite_form,
    .params = regressor_specs,
    .params_size = sizeof(voting_params),
    .check = check_regressor,
    .fit = fit,
};
