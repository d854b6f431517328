/* Bootstrap aggregation (Breiman, 1996): members that each learn from their own draw of rows and
 * features, and whose outputs are averaged. Forests and Bagging are both this. */
#pragma once

#include "core/estimators/meta/ensemble.h"

typedef struct {
    member_recipe recipe;
    size_t members;
    bool may_bin;    /* as for cart_prepare */
    bool draws_rows; /* else every member has all the rows, with their weights */
    bool replaces_rows, replaces_features;
    bool balances_draws; /* gives each class the same weight within each draw */
    bool scores_out_of_bag;
    param_value max_samples, max_features;
} bag_plan;

#define MAX_SAMPLES_PARAM(owner)                                                                             \
    MIXED(owner, max_samples, FORM_WHOLE | FORM_REAL | FORM_WORD | FORM_NULL),                               \
        .words = WORDS("all", "one"), .range = ABOVE_UP_TO(0, MAX_ROWS),                                     \
        .doc = "How many rows each member draws: a count, or a fraction of the total weight; 1 is the "      \
               "fraction. "                                                                                  \
               "Null draws as many as there are rows."

#define OOB_SCORE_PARAM(owner)                                                                               \
    FLAG(owner, oob_score, false),                                                                           \
        .doc = "Report the accuracy or R2 that members reach on rows they did not draw."

#define BAG_DIFFERENCES                                                                                      \
    "Of the out-of-bag attributes only `oob_score` is kept, and it leaves out rows that every member drew."

status bag_check_rows(ctx *, param_value max_samples, bool bootstrap, bool oob_score);
status bag_fit(ctx *, const bag_plan *, const samples *, arena *keep, predictor *out);
