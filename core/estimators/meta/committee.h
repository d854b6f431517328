/* The members of a forest, of Bagging or of AdaBoost: trees that share their ranks and their
 * prediction kernel, or learners of any other kind. */
#pragma once

#include "core/estimators/tree/cart.h"
#include "core/learn/learner.h"

enum { MAX_MEMBERS = 100000 };

#define N_ESTIMATORS_PARAM(owner, value) WHOLE(owner, n_estimators, value), .range = BETWEEN(1, MAX_MEMBERS)

typedef struct {
    learner learner;
    size_t feature_count;
    const uint32_t *features; /* those that it sees; none for all */
} member;

typedef struct {
    size_t count, width, classes;
    tree_set trees;  /* empty unless the members are trees */
    member *members; /* otherwise */
} committee;

/* What members are made from: tree parameters if `cart` is set, else any estimator. */
typedef struct {
    const cart_params *cart;
    const learner_config *config;
} member_recipe;

/* From an "estimator" parameter. If that is null, members are trees no deeper than `default_depth`, or
 * of any depth if that is 0. */
status member_recipe_make(ctx *, const learner_config *given, size_t default_depth, arena *keep,
                          member_recipe *out);

status member_check_kind(ctx *, const learner_config *given, estimator_kind);

/* The tags of an ensemble over this "estimator" parameter. */
unsigned committee_tags(const learner_config *given, estimator_kind);

/* Makes room for `count` members. `data` is from cart_prepare if they are trees, else NULL. */
status committee_start(ctx *, const samples *, const cart_data *data, size_t count, arena *keep,
                       committee *out);

/* Keeps the first `count` members. */
status committee_finish(ctx *, committee *, size_t count, arena *keep);

/* learner_outputs values for each row. */
status member_predict(ctx *, const member *, const design *x, double *out);

/* The class with the largest output, the first on a tie; or the one output of a regressor. */
double choice_from(const double *outputs, size_t classes);

status committee_persist(archive *, committee *);

/* NULL unless the members are trees. */
const tree_set *committee_trees(const committee *);
