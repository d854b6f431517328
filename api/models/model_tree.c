/* GET /v1/models/{ref}/tree */
#include "api/listing.h"
#include "core/explain/tree_view.h"

typedef struct {
    size_t index;
    int format;
    param_value max_depth;
} tree_query;

static const param_spec tree_params[] = {
    {WHOLE(tree_query, index, 0), .range = AT_LEAST(0),
     .doc = "Which tree of an ensemble, from 0. Gradient boosting lists each round's trees class by class."},
    {CHOICE(tree_query, format, VIEW_JSON), .words = WORDS("json", "text", "dot"),
     .doc = "A list of nodes, an indented outline, or a Graphviz graph."},
    {MIXED(tree_query, max_depth, FORM_WHOLE | FORM_NULL), .range = AT_LEAST(0),
     .doc = "Leave out the nodes below this depth."},
    {0},
};

static status model_tree(exchange *ex) {
    const tree_query *q = ex->query;
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    const pipeline *p = &((const model *)loaded->value)->pipeline;
    if (!forest_of(&p->predictor))
        return fail(&ex->cx, E_INVALID,
                    "%s is a %.80s with no trees to show. Train a tree, a forest or a boosted model.",
                    loaded->info.id, p->predictor.record.estimator);
    const tree_set *set = &forest_of(&p->predictor)->trees;
    if (q->index >= set->count)
        return fail_at(&ex->cx, "index", "\"index\" counts from 0, and %s has %zu tree%s.", loaded->info.id,
                       set->count, set->count == 1 ? "" : "s");
    tree_view view = {.predictor = &p->predictor,
                      .set = set,
                      .index = q->index,
                      .schema = chain_schema(&p->steps, &p->inputs.schema, p->steps.count),
                      .steps = &p->steps,
                      .classes = &p->format.classes,
                      .max_depth = (size_t)param_number_or(q->max_depth, UINT32_MAX)};
    if (q->format != VIEW_JSON)
        ex->content_type =
            q->format == VIEW_DOT ? "text/vnd.graphviz; charset=utf-8" : "text/plain; charset=utf-8";
    return tree_view_write(&ex->cx, &view, q->format, &ex->reply);
}

const endpoint model_tree_endpoint = {
    .summary = "One of a model's trees, as JSON, text or Graphviz dot.",
    .handle = model_tree,
    QUERY(tree_query, tree_params),
};
