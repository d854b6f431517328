/* The members of a forest, of Bagging or of AdaBoost while they are fitted. Trees share their set-up and
 * become the forest form; any other members become a composite. */
#pragma once

#include "core/estimators/tree/cart.h"
#include "core/learn/learner.h"
#include "core/model/composite.h"
#include "core/model/forest/forest.h"

#define N_ESTIMATORS_PARAM(owner, value) WHOLE(owner, n_estimators, value), .range = BETWEEN(1, MAX_MEMBERS)

/* The predictor's model, as whichever of the two forms it has. The other is NULL. */
typedef struct {
    forest *forest;
    composite *composite;
    predictor *predictor;
} ensemble;

/* What members are made from: tree parameters if `cart` is set, else any estimator. */
typedef struct {
    const cart_params *cart;
    const learner_config *config;
} member_recipe;

/* From an "estimator" parameter. If that is null, members are trees no deeper than `default_depth`, or
 * of any depth if that is 0. */
status member_recipe_make(ctx *, const learner_config *given, size_t default_depth, arena *keep,
                          member_recipe *out);

status member_check_kind(ctx *, const char *field, const learner_config *given, estimator_kind);

/* The tags of an ensemble over this "estimator" parameter. */
unsigned ensemble_tags(const learner_config *given, estimator_kind);

/* Makes room for `count` members. `data` is from cart_prepare if they are trees, else NULL. */
status ensemble_start(ctx *, const cart_data *data, size_t count, arena *keep, predictor *, ensemble *out);

/* Keeps the first `combine.count` members. `importances`, of each matrix column, are kept only for trees. */
status ensemble_finish(ctx *, const ensemble *, combination combine, const double *importances, arena *keep);
