/* What a model makes of its inputs: importance, partial dependence, decision boundaries and fitted curves. */
#include "api/evaluation/judged_rows.h"
#include "core/explain/boundary.h"
#include "core/explain/dependence.h"
#include "core/explain/importance.h"

/* What only describes a model needs no unseen rows, so the training rows serve if none were held out. */
static rows_query rows_to_describe(const judgement *j, rows_query q) {
    if (are_held_out(q) && j->model->held_out.count == 0)
        q.on = ON_TRAINING_ROWS;
    return q;
}

typedef struct {
    rows_query rows;
    importance_options options;
} importance_query;

static const param_spec importance_query_params[] = {
    {GROUP(importance_query, rows, judged_rows_params)},
    {GROUP(importance_query, options, importance_params)},
    {0},
};

static status model_importance(exchange *ex) {
    const importance_query *q = ex->query;
    judgement j;
    evaluation_set t;
    TRY(judgement_start(ex, &j));
    TRY(judgement_rows(ex, &j, q->options.method == IMPORTANCE_SHAP ? rows_to_describe(&j, q->rows) : q->rows,
                       &t));
    TRY(importance_describe(&ex->cx, t, &q->options, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_importance_endpoint = {
    .summary = "How much each input column matters, by shuffling it or by its contributions.",
    .handle = model_importance,
    QUERY(importance_query, importance_query_params),
};

typedef struct {
    dependence_options options;
    rows_query rows;
} dependence_query;

static const param_spec dependence_query_params[] = {
    {GROUP(dependence_query, options, dependence_params)},
    {GROUP(dependence_query, rows, judged_rows_params)},
    {0},
};

static status model_dependence(exchange *ex) {
    const dependence_query *q = ex->query;
    judgement j;
    evaluation_set t;
    TRY(judgement_start(ex, &j));
    TRY(judgement_rows(ex, &j, rows_to_describe(&j, q->rows), &t));
    TRY(dependence_describe(&ex->cx, t, &q->options, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_dependence_endpoint = {
    .summary = "Partial dependence: the mean output as one input column is set to each of its values.",
    .handle = model_dependence,
    QUERY(dependence_query, dependence_query_params),
};

enum { MAX_POINTS = 100000 };

typedef struct {
    boundary_options options;
    size_t points;
    rows_query rows;
} boundary_query;

static const param_spec boundary_query_params[] = {
    {GROUP(boundary_query, options, boundary_params)},
    {WHOLE(boundary_query, points, 0), .range = BETWEEN(0, MAX_POINTS),
     .doc =
         "Also list up to this many rows, to draw over the result. Needs their dataset and the read scope."},
    {GROUP(boundary_query, rows, judged_rows_params)},
    {0},
};

static status model_boundary(exchange *ex) {
    const boundary_query *q = ex->query;
    judgement j;
    TRY(judgement_start(ex, &j));
    if (q->points) {
        evaluation_set t;
        TRY(judgement_rows(ex, &j, q->rows, &t));
        TRY(evaluation_set_sample(&ex->cx, &t, q->points, 0, &ex->memory));
        TRY(boundary_list_points(&ex->cx, &t, &q->options,
                                 json_set(j.document, "points", cJSON_CreateObject())));
    }
    TRY(boundary_describe(&ex->cx, &j.model->pipeline, &q->options, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_boundary_endpoint = {
    .summary = "Predictions over a grid of two features, or along one, with the rest held typical.",
    .handle = model_boundary,
    QUERY(boundary_query, boundary_query_params),
};
