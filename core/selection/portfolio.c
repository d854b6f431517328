#include "core/selection/portfolio.h"

#include <assert.h>

#include "core/model/outputs.h"
#include "core/pipeline/text_inputs.h"
#include "core/selection/experiment.h"

/* Trees are left out above these amounts of work, in rows times columns times outputs. */
static const double MOST_COMPARED_WORK = 1e7, MOST_FINAL_WORK = 1e9;

typedef enum { LINEAR_MODELS, L1_MODELS, BOOSTED_TREES, FORESTS, EXTRA_TREES } family;

/* By family and estimator_kind. */
static const estimator *const estimators_of[][2] = {
    [LINEAR_MODELS] = {&logistic_regression_estimator, &ridge_estimator},
    [L1_MODELS] = {&logistic_regression_estimator, &lasso_estimator},
    [BOOSTED_TREES] = {&hist_gradient_boosting_classifier_estimator,
                       &hist_gradient_boosting_regressor_estimator},
    [FORESTS] = {&random_forest_classifier_estimator, &random_forest_regressor_estimator},
    [EXTRA_TREES] = {&extra_trees_classifier_estimator, &extra_trees_regressor_estimator},
};

typedef struct {
    family family;
    const char *params[2];        /* as JSON, by estimator_kind */
    size_t least_rows, most_rows; /* to train on; 0 for no limit */
} entry;

#define BOTH(json) .params = {json, json}

/* A forest's size grows with its rows, so a large table gets only linear models and boosting. */
static const entry entries[] = {
    {LINEAR_MODELS, .params = {"{\"C\": 1}", "{\"alpha\": 1}"}},
    {LINEAR_MODELS, .params = {"{\"C\": 0.05}", "{\"alpha\": 50}"}},
    {LINEAR_MODELS, .params = {"{\"C\": 20}", "{\"alpha\": 0.001}"}},
    {L1_MODELS, .least_rows = 20, .most_rows = 5000,
     .params = {"{\"C\": 0.5, \"l1_ratio\": 1}", "{\"alpha\": 0.04}"}},
    {BOOSTED_TREES, .least_rows = 50, .most_rows = 20000,
     BOTH("{\"max_leaf_nodes\": 6, \"min_samples_leaf\": 8, \"learning_rate\": 0.06, \"l2_regularization\": "
          "1, \"early_stopping\": false}")},
    {BOOSTED_TREES, .least_rows = 500,
     BOTH("{\"max_iter\": 400, \"l2_regularization\": 1, \"early_stopping\": true}")},
    {FORESTS, .least_rows = 20, .most_rows = 20000,
     .params = {"{}", "{\"max_features\": 0.4, \"min_samples_leaf\": 2}"}},
    {EXTRA_TREES, .least_rows = 20, .most_rows = 5000,
     .params = {"{\"max_features\": 0.5}", "{\"max_features\": 0.7}"}},
};

static_assert(COUNT_OF(entries) <= MAX_PORTFOLIO, "raise MAX_PORTFOLIO");

static double values_in_a_row(const table *features) {
    double count = 0;
    for (const column *c = features->columns; c < features->columns + features->count; c++)
        count +=
            c->type == COLUMN_SPARSE ? (double)c->sparse.starts[c->sparse.rows] / (double)c->sparse.rows : 1;
    return fmax(count, 1);
}

static unsigned types_among(const table *features) {
    unsigned types = 0;
    for (size_t j = 0; j < features->count; j++)
        types |= 1U << features->columns[j].type;
    return types;
}

static status add_entry(ctx *cx, const entry *e, const training *t, const cJSON *base, bool add_tfidf,
                        arena *keep, portfolio *out) {
    const problem *p = &t->problem;
    cJSON *request = cJSON_CreateObject(), *params;
    TRY(json_keep(cx, keep, request));
    TRY(json_parse(cx, span_of(e->params[p->task]), &params));
    json_set_text(request, "estimator", estimators_of[e->family][p->task]->name);
    json_set(request, "params", params);
    if (e->family == L1_MODELS && p->task == REGRESSOR) /* Lasso's alpha is in the target's units */
        json_set_number(params, "alpha",
                        json_number(params, "alpha") * sqrt(target_variance(p, t->split.train)));
    cJSON *steps = json_set(request, "steps",
                            t->recipe.steps.count ? cJSON_Duplicate(json_get(base, "steps"), true)
                                                  : cJSON_CreateArray());
    unsigned types = types_among(&p->features);
    if (e->family <= L1_MODELS && (types & (NUMBERS | DATES)) && !(types & 1U << COLUMN_SPARSE))
        json_set_text(json_append(steps, cJSON_CreateObject()), "step", "StandardScaler");
    if (add_tfidf)
        json_set_text(json_append(steps, cJSON_CreateObject()), "step", "TfidfVectorizer");
    out->requests[out->count++] = request;
    return OK;
}

/* Trees look at every column of a sparse block, and boosting grows a tree for each class. */
static bool suits_shape(const entry *e, const problem *p, size_t rows) {
    if (e->family == LINEAR_MODELS)
        return true;
    double cost = 0;
    for (const column *c = p->features.columns; c < p->features.columns + p->features.count; c++)
        cost += c->type == COLUMN_SPARSE ? (double)c->sparse.width : 1;
    if (e->family == L1_MODELS) /* they gain only where there are few rows for each column */
        return 10 * cost > (double)rows;
    cost *= e->family == BOOSTED_TREES ? (double)score_count(labels_count(&p->classes)) : 1;
    return cost * (double)MIN(rows, LEAST_SAMPLE) <= MOST_COMPARED_WORK &&
           cost * (double)rows <= MOST_FINAL_WORK;
}

status portfolio_build(ctx *cx, const training *t, const cJSON *request, arena *keep, portfolio *out) {
    const problem *p = &t->problem;
    size_t rows = t->split.train.count;
    *out = (portfolio){.row_cost =
                           values_in_a_row(&p->features) * (double)score_count(labels_count(&p->classes))};
    bool add_tfidf;
    TRY(text_inputs_lack_step(cx, t->recipe.steps, p->data, &p->features, &add_tfidf));
    bool sparse = add_tfidf || types_among(&p->features) & SPARSE_COLUMNS;
    for (const entry *e = entries; e < entries + COUNT_OF(entries); e++) {
        bool suits = rows >= e->least_rows && (e->most_rows == 0 || rows <= e->most_rows);
        if (suits && suits_shape(e, p, rows) &&
            (!sparse || estimators_of[e->family][p->task]->tags & TAKES_SPARSE))
            TRY(add_entry(cx, e, t, request, add_tfidf, keep, out));
    }
    return OK;
}
