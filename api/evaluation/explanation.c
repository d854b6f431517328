/* What a model makes of its inputs: permutation importance, decision boundaries and fitted curves. */
#include "api/evaluation/judged_rows.h"
#include "core/explain/boundary.h"
#include "core/explain/importance.h"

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
    TRY(judgement_rows(ex, &j, q->rows, &t));
    TRY(importance_describe(&ex->cx, t, &q->options, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_importance_endpoint = {
    .summary = "Permutation importance: how much a metric suffers when each input column is shuffled.",
    .handle = model_importance,
    QUERY(importance_query, importance_query_params),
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
