/* How good a model is: metrics, confusion matrices and curves. */
#include "api/listing.h"
#include "api/threshold.h"
#include "core/metrics/confusion.h"
#include "core/metrics/ranking.h"

enum { ON_TEST, ON_TRAIN };

typedef struct {
    int on;
} subject_query;

static const param_spec subject_params[] = {
    {CHOICE(subject_query, on, ON_TEST), .words = WORDS("test", "train"),
     .doc = "Which rows to judge on. The training rows need the dataset to exist still."},
    {0},
};

static status score_training_rows(exchange *ex, const model *m, outcomes *out) {
    ctx *cx = &ex->cx;
    const char *id = json_text(m->request, "dataset");
    const entry *dataset;
    status opened =
        id ? collection_open(cx, &exchange_engine(ex)->datasets, id, &ex->memory, &dataset) : E_NOT_FOUND;
    if (opened == E_NOT_FOUND)
        return fail(cx, E_CONFLICT,
                    "The dataset that trained this model is gone, so only its held-out rows can be judged.");
    TRY(opened);
    training again;
    TRY(training_prepare(cx, m->request, (training_data){dataset->value}, &ex->memory, &again));
    return pipeline_score(cx, &m->pipeline, again.problem.data, again.problem.y, &again.split.train, 1,
                          &ex->memory, out);
}

static status find_class_outcomes(exchange *ex, subject_query q, outcomes *out) {
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    const model *m = loaded->value;
    if (!output_is_class(&m->pipeline.format))
        return fail(&ex->cx, E_INVALID, "%s predicts a number, and this route is for classifiers.",
                    loaded->info.id);
    if (q.on == ON_TRAIN)
        return score_training_rows(ex, m, out);
    *out = m->held_out;
    return out->count
               ? OK
               : fail(&ex->cx, E_CONFLICT, "%s held no rows out. Ask with ?on=train.", loaded->info.id);
}

static status model_metrics(exchange *ex) {
    const entry *loaded;
    TRY(open_model(ex, &loaded));
    const model *m = loaded->value;
    return reply_json(ex, json_get(m->summary, "metrics"));
}

const endpoint model_metrics_endpoint = {.summary = "A model's metrics on its training and held-out rows.",
                                         .handle = model_metrics};

typedef struct {
    subject_query subject;
    threshold_query cut;
} confusion_query;

static const param_spec confusion_params[] = {
    {GROUP(confusion_query, subject, subject_params)},
    {GROUP(confusion_query, cut, threshold_params)},
    {0},
};

static status model_confusion(exchange *ex) {
    const confusion_query *q = ex->query;
    outcomes o;
    double threshold;
    confusion counts;
    TRY(find_class_outcomes(ex, q->subject, &o));
    TRY(threshold_for(&ex->cx, q->cut, o.format, &threshold));
    TRY(confusion_count(&ex->cx, &o, threshold, &ex->memory, &counts));
    JSON_OWNED *document = cJSON_CreateObject();
    TRY(confusion_describe(&ex->cx, &counts, &o.format->classes, document));
    return reply_json(ex, document);
}

const endpoint model_confusion_endpoint = {
    .summary = "The confusion matrix; its rows are the actual classes.",
    .handle = model_confusion,
    QUERY(confusion_query, confusion_params),
};

typedef struct {
    subject_query subject;
    size_t max_points;
} curve_query;

static const param_spec curve_params[] = {
    {GROUP(curve_query, subject, subject_params)},
    {WHOLE(curve_query, max_points, 1000), .range = AT_LEAST(2),
     .doc = "Thin each curve to this many points. Areas stay exact."},
    {0},
};

static status model_roc(exchange *ex) {
    const curve_query *q = ex->query;
    outcomes o;
    TRY(find_class_outcomes(ex, q->subject, &o));
    JSON_OWNED *document = cJSON_CreateObject();
    TRY(roc_describe(&ex->cx, &o, q->max_points, document));
    return reply_json(ex, document);
}

const endpoint model_roc_endpoint = {
    .summary = "ROC curves: one for two classes, else one for each class.",
    .handle = model_roc,
    QUERY(curve_query, curve_params),
};
