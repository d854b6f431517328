/* How good a model is: metrics, confusion matrices and curves. */
#include "api/evaluation/judged_rows.h"
#include "api/predict/threshold.h"
#include "core/explain/cost.h"
#include "core/metrics/baseline.h"
#include "core/metrics/confusion.h"
#include "core/metrics/costs.h"
#include "core/metrics/curves.h"
#include "core/metrics/residuals.h"

enum { MAX_CHART_BINS = 1000 };
#define MAX_COST 1e15

static status start_for_classifier(exchange *ex, judgement *j) {
    TRY(judgement_start(ex, j));
    if (output_is_class(&j->model->pipeline.format))
        return OK;
    return fail(&ex->cx, E_INVALID,
                "%s predicts a number, and this route is for classifiers. Ask for its residuals.",
                j->entry->info.id);
}

/* Scores the baseline too on the chosen rows. A dataset takes the place of the held-out ones. */
static status rescore(exchange *ex, const judgement *j, rows_query q) {
    ctx *cx = &ex->cx;
    outcomes o;
    metric_set set;
    double *guess;
    evaluation_set judged;
    TRY(judgement_rows(ex, j, q, &judged));
    TRY(evaluation_check_cost(cx, judged.pipeline, judged.rows.count, "Judge on a smaller dataset."));
    TRY(evaluation_set_score(cx, &judged, &ex->memory, &o));
    json_set_count(j->document, "rows", o.count);
    TRY(metrics_compute(cx, &o, &set));
    TRY(metrics_add(cx, &o, judged.purpose, &set));
    TRY(guess_read(cx, o.format, j->document, &ex->memory, &guess));
    bool as_test = q.dataset || q.unseen;
    const char *part = as_test ? "test" : "train";
    json_set(j->document, part, metrics_to_json(&set));
    json_set(json_get(j->document, "undefined"), part,
             metrics_explain(cx, &o, &set, as_test ? "this dataset" : "the training rows"));
    TRY(baseline_describe(cx, &o, &set, guess, j->document));
    cJSON *weighted = json_get(j->document, "weighted");
    if (!weighted)
        return OK;
    TRY(outcomes_weigh(cx, &o, judged.rows, judged.weights, judged.data->rows, &ex->memory));
    return metrics_describe_weighted(cx, &o, judged.purpose, weighted, part);
}

static status model_metrics(exchange *ex) {
    const rows_query *q = ex->query;
    judgement j;
    TRY(judgement_start(ex, &j));
    const cJSON *stored = json_get(j.model->summary, "metrics");
    if (are_held_out(*q) || !cJSON_IsObject(stored))
        return reply_json(ex, stored);
    json_merge(j.document, cJSON_Duplicate(stored, true));
    TRY(rescore(ex, &j, *q));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_metrics_endpoint = {
    .summary = "A model's metrics on its training and held-out rows, beside a baseline's.",
    .handle = model_metrics,
    QUERY(rows_query, judged_rows_params),
};

typedef struct {
    rows_query rows;
    threshold_query cut;
} confusion_query;

static const param_spec confusion_params[] = {
    {GROUP(confusion_query, rows, judged_rows_params)},
    {GROUP(confusion_query, cut, threshold_params)},
    {0},
};

static status model_confusion(exchange *ex) {
    const confusion_query *q = ex->query;
    judgement j;
    outcomes o;
    double threshold;
    TRY(start_for_classifier(ex, &j));
    TRY(threshold_for(&ex->cx, q->cut, &j.model->pipeline.format, &threshold));
    TRY(judgement_outcomes(ex, &j, q->rows, &o));
    TRY(confusion_describe(&ex->cx, &o, threshold, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_confusion_endpoint = {
    .summary = "The confusion matrix; its rows are the actual classes.",
    .handle = model_confusion,
    QUERY(confusion_query, confusion_params),
};

typedef struct {
    rows_query rows;
    size_t max_points;
} curve_query;

static const param_spec curve_params[] = {
    {GROUP(curve_query, rows, judged_rows_params)},
    {WHOLE(curve_query, max_points, USUAL_CURVE_POINTS), .range = BETWEEN(2, MAX_ROWS),
     .doc = "Thin each list to this many points. The figures beside them stay exact."},
    {0},
};

static status reply_with_curves(exchange *ex, status (*describe)(ctx *, const outcomes *, size_t, cJSON *)) {
    const curve_query *q = ex->query;
    judgement j;
    outcomes o;
    TRY(start_for_classifier(ex, &j));
    TRY(judgement_outcomes(ex, &j, q->rows, &o));
    TRY(describe(&ex->cx, &o, q->max_points, j.document));
    return reply_with_warnings(ex, j.document);
}

static status model_roc(exchange *ex) {
    return reply_with_curves(ex, roc_describe);
}

const endpoint model_roc_endpoint = {
    .summary = "ROC curves: one for two classes, else one for each class.",
    .handle = model_roc,
    QUERY(curve_query, curve_params),
};

static status model_precision_recall(exchange *ex) {
    return reply_with_curves(ex, precision_recall_describe);
}

const endpoint model_precision_recall_endpoint = {
    .summary = "Precision-recall curves: one for two classes, else one for each class.",
    .handle = model_precision_recall,
    QUERY(curve_query, curve_params),
};

typedef struct {
    rows_query rows;
    size_t bins;
    int strategy;
} calibration_query;

static const param_spec calibration_params[] = {
    {GROUP(calibration_query, rows, judged_rows_params)},
    {WHOLE(calibration_query, bins, 10), .range = BETWEEN(1, MAX_CHART_BINS),
     .doc = "How many bins of probability."},
    {CHOICE(calibration_query, strategy, BINS_UNIFORM), .words = WORDS("uniform", "quantile"),
     .doc = "Bins of equal width, or with equal numbers of rows."},
    {0},
};

static status model_calibration(exchange *ex) {
    const calibration_query *q = ex->query;
    judgement j;
    outcomes o;
    TRY(start_for_classifier(ex, &j));
    if (!j.model->pipeline.format.probabilities)
        return fail(&ex->cx, E_INVALID,
                    "%s gives scores, not probabilities, so it has no calibration. Train a model that gives "
                    "probabilities, such as LogisticRegression.",
                    j.entry->info.id);
    TRY(judgement_outcomes(ex, &j, q->rows, &o));
    TRY(calibration_describe(&ex->cx, &o, q->bins, (bin_strategy)q->strategy, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_calibration_endpoint = {
    .summary = "Calibration curves: how often a class occurs at each predicted probability.",
    .handle = model_calibration,
    QUERY(calibration_query, calibration_params),
};

typedef struct {
    curve_query curve;
    mistake_costs costs;
} cost_query;

static const param_spec mistake_params[] = {
    {REAL(mistake_costs, cost_fp, 1), .range = BETWEEN(0, MAX_COST), .doc = "What one false positive costs."},
    {REAL(mistake_costs, cost_fn, 1), .range = BETWEEN(0, MAX_COST), .doc = "What one false negative costs."},
    {0},
};

static const param_spec cost_params[] = {
    {GROUP(cost_query, costs, mistake_params)},
    {GROUP(cost_query, curve, curve_params)},
    {0},
};

static status model_threshold(exchange *ex) {
    const cost_query *q = ex->query;
    judgement j;
    outcomes o;
    TRY(start_for_classifier(ex, &j));
    if (!output_is_binary(&j.model->pipeline.format))
        return fail(&ex->cx, E_INVALID, "A threshold needs a classifier with exactly two classes.");
    if (q->costs.cost_fp == 0 && q->costs.cost_fn == 0)
        return fail_at(&ex->cx, "cost_fn",
                       "With both costs 0 every threshold is as good. Make one positive.");
    TRY(judgement_outcomes(ex, &j, q->curve.rows, &o));
    TRY(cheapest_cut_describe(&ex->cx, &o, q->costs, q->curve.max_points, j.document));
    return reply_with_warnings(ex, j.document);
}

const endpoint model_threshold_endpoint = {
    .summary = "The threshold at which a two-class model's mistakes cost least, and its confusion matrix.",
    .handle = model_threshold,
    QUERY(cost_query, cost_params),
};

typedef struct {
    curve_query curve;
    size_t bins;
} residuals_query;

static const param_spec residuals_params[] = {
    {GROUP(residuals_query, curve, curve_params)},
    {WHOLE(residuals_query, bins, 20), .range = BETWEEN(1, MAX_CHART_BINS),
     .doc = "How many bins the histogram has."},
    {0},
};

static status model_residuals(exchange *ex) {
    const residuals_query *q = ex->query;
    judgement j;
    outcomes o;
    TRY(judgement_start(ex, &j));
    if (output_is_class(&j.model->pipeline.format))
        return fail(&ex->cx, E_INVALID,
                    "%s predicts a class, so it has no residuals. Ask for its confusion matrix.",
                    j.entry->info.id);
    TRY(judgement_outcomes(ex, &j, q->curve.rows, &o));
    TRY(residuals_describe(&ex->cx, &o, q->bins, j.document));
    if (exchange_scope(ex) >= SCOPE_READ)
        TRY(residuals_list(&ex->cx, &o, q->curve.max_points, j.document));
    else
        ctx_warn(&ex->cx, "rows_withheld", "The targets of single rows are listed only for the read scope.");
    return reply_with_warnings(ex, j.document);
}

const endpoint model_residuals_endpoint = {
    .summary = "A regressor's residuals: their spread, their histogram and points to plot.",
    .handle = model_residuals,
    QUERY(residuals_query, residuals_params),
};
