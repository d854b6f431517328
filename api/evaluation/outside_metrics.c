/* POST /v1/metrics: judging predictions made elsewhere. */
#include "api/evaluation/judged_rows.h"
#include "core/metrics/baseline.h"
#include "core/metrics/confusion.h"
#include "core/metrics/curves.h"
#include "core/metrics/outside.h"

typedef struct {
    size_t max_points;
} outside_query;

static const param_spec query_params[] = {
    {WHOLE(outside_query, max_points, USUAL_CURVE_POINTS), .range = BETWEEN(2, MAX_ROWS),
     .doc = "Thin each curve to this many points. Areas stay exact."},
    {0},
};

static status describe_metrics(exchange *ex, const outcomes *o, cJSON *document) {
    metric_set set;
    double *guess;
    TRY(metrics_compute(&ex->cx, o, &set));
    TRY(guess_fit(&ex->cx, o, &ex->memory, &guess));
    json_set_text(document, "task", set.for_classes ? "classification" : "regression");
    json_set_count(document, "rows", o->count);
    format_describe(o->format, document);
    json_set(document, "metrics", metrics_to_json(&set));
    json_set(document, "undefined", metrics_explain(&ex->cx, o, &set, "these rows"));
    return baseline_describe(&ex->cx, o, &set, guess, document);
}

static cJSON *object_if(bool wanted, cJSON *document, const char *key) {
    return json_set(document, key, wanted ? cJSON_CreateObject() : cJSON_CreateNull());
}

static status outside_metrics(exchange *ex) {
    const outside_query *q = ex->query;
    outcomes o;
    TRY(outside_read(&ex->cx, ex->body, &ex->memory, &o));
    JSON_OWNED *document = cJSON_CreateObject();
    TRY(describe_metrics(ex, &o, document));
    bool classes = output_is_class(o.format), ranked = classes && o.outputs;
    cJSON *matrix = object_if(classes, document, "confusion"), *roc = object_if(ranked, document, "roc");
    if (classes)
        TRY(confusion_describe(&ex->cx, &o, NAN, matrix));
    if (ranked)
        TRY(roc_describe(&ex->cx, &o, q->max_points, roc));
    return reply_with_warnings(ex, document);
}

const endpoint outside_metrics_endpoint = {
    .summary = "Metrics, a confusion matrix and ROC curves for predictions made elsewhere.",
    .handle = outside_metrics,
    QUERY(outside_query, query_params),
    .body = BODY_BULK,
    .body_params = outside_params,
};
