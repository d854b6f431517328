/* How good a model is: metrics, confusion matrices and curves. */
#include "api/evaluation/judged_rows.h"
#include "api/monitor/live_rows.h"
#include "api/predict/threshold.h"
#include "core/metrics/confusion.h"
#include "core/metrics/costs.h"
#include "core/metrics/curves.h"
#include "core/metrics/report.h"
#include "core/metrics/residuals.h"

enum { MAX_CHART_BINS = 1000 };

static status start_for_classifier(exchange *ex, judgement *j) {
    TRY(judgement_start(ex, j));
    if (output_is_class(&j->model->pipeline.format))
        return OK;
    return fail(&ex->cx, E_INVALID,
                "%s predicts a number, and this route is for classifiers. Ask for its residuals.",
                j->entry->info.id);
}

static status reply_with_judged(exchange *ex, const judgement *j, rows_query q, outcomes_describer describe) {
    outcomes o;
    if (q.on == ON_LIVE) {
        TRY(live_rows_describe(ex, j, q, true, describe));
    } else {
        TRY(judgement_outcomes(ex, j, q, &o));
        TRY(describe(ex, j, &o));
    }
    return reply_with_warnings(ex, j->document);
}

typedef struct {
    rows_query rows;
    threshold_query cut;
} decision_query;

static const param_spec decision_params[] = {
    {GROUP(decision_query, rows, judged_outcomes_params)},
    {GROUP(decision_query, cut, threshold_params)},
    {0},
};

/* The model's format with the threshold in effect, which the reply then names. */
static status format_in_effect(exchange *ex, const judgement *j, threshold_query q, output_format *out) {
    *out = j->model->pipeline.format;
    TRY(threshold_for(&ex->cx, q, &j->model->pipeline.format, &out->threshold));
    out->has_threshold = !isnan(out->threshold);
    if (out->has_threshold)
        json_set_number(j->document, "threshold", out->threshold);
    return OK;
}

/* Scores the baseline too on the chosen rows. Any but the training rows take the place of the held-out ones.
 */
static status score_chosen_rows(exchange *ex, const judgement *j, rows_query q, const output_format *format) {
    outcomes o;
    TRY(judgement_weighted_outcomes(ex, j, q, &o));
    o.format = format;
    bool on_train = q.on == ON_TRAINING_ROWS;
    return report_set_part(&ex->cx, &o, model_purpose(&ex->cx, j->model, &ex->memory),
                           on_train ? "train" : "test",
                           q.on == ON_HELD_OUT ? "this dataset" : "the training rows", j->document);
}

/* The document of a day or a week has no guess, and so gets no baseline. */
static status describe_live_metrics(exchange *ex, const judgement *j, const outcomes *live) {
    output_format format;
    outcomes o = *live;
    TRY(format_in_effect(ex, j, ((const decision_query *)ex->query)->cut, &format));
    o.format = &format;
    if (!json_get(j->document, "undefined"))
        json_set(j->document, "undefined", cJSON_CreateObject());
    if (o.count)
        return report_set_part(&ex->cx, &o, model_purpose(&ex->cx, j->model, &ex->memory), "test",
                               json_get(j->document, "guess") ? "the live rows" : NULL, j->document);
    json_set(j->document, "test", cJSON_CreateNull());
    json_set(json_get(j->document, "undefined"), "test", cJSON_CreateObject());
    json_set(json_get(j->document, "weighted"), "test", cJSON_CreateNull());
    cJSON_DeleteItemFromObjectCaseSensitive(j->document, "baseline");
    ctx_warn(
        &ex->cx, "no_outcomes",
        "None of these predictions has an outcome yet. Predict with ?id=, then POST /v1/models/%s/outcomes.",
        j->entry->info.name);
    return OK;
}

static status model_metrics(exchange *ex) {
    const decision_query *q = ex->query;
    judgement j;
    output_format format;
    TRY(judgement_start(ex, &j));
    const cJSON *stored = json_get(j.model->summary, "metrics");
    bool other_threshold = param_is_set(q->cut.threshold);
    bool on_live = q->rows.on == ON_LIVE;
    if ((are_held_out(q->rows) && !other_threshold) || (!cJSON_IsObject(stored) && !on_live))
        return reply_json(ex, stored);
    TRY(format_in_effect(ex, &j, q->cut, &format));
    if (cJSON_IsObject(stored))
        json_merge(j.document, cJSON_Duplicate(stored, true));
    if (other_threshold)
        TRY(judgement_rescore(ex, &j, &format, j.document));
    if (!are_held_out(q->rows)) {
        cJSON_Delete(warnings_take(&ex->warnings)); /* they were about the held-out rows */
        TRY(on_live ? live_rows_describe(ex, &j, q->rows, false, describe_live_metrics)
                    : score_chosen_rows(ex, &j, q->rows, &format));
    }
    return reply_with_warnings(ex, j.document);
}

const endpoint model_metrics_endpoint = {
    .summary = "A model's metrics on its training and held-out rows, beside a baseline's.",
    .handle = model_metrics,
    QUERY(decision_query, decision_params),
};

static status describe_confusion(exchange *ex, const judgement *j, const outcomes *o) {
    output_format format;
    TRY(format_in_effect(ex, j, ((const decision_query *)ex->query)->cut, &format));
    return confusion_describe(&ex->cx, o, format.threshold, j->document);
}

static status model_confusion(exchange *ex) {
    const decision_query *q = ex->query;
    judgement j;
    TRY(start_for_classifier(ex, &j));
    return reply_with_judged(ex, &j, q->rows, describe_confusion);
}

const endpoint model_confusion_endpoint = {
    .summary = "The confusion matrix; its rows are the actual classes.",
    .handle = model_confusion,
    QUERY(decision_query, decision_params),
};

typedef struct {
    rows_query rows;
    size_t max_points;
} curve_query;

static const param_spec curve_params[] = {
    {GROUP(curve_query, rows, judged_outcomes_params)},
    {WHOLE(curve_query, max_points, USUAL_CURVE_POINTS), .range = BETWEEN(2, MAX_ROWS),
     .doc = "Thin each list to this many points. The figures beside them stay exact."},
    {0},
};

static status reply_with_curves(exchange *ex, outcomes_describer describe) {
    const curve_query *q = ex->query;
    judgement j;
    TRY(start_for_classifier(ex, &j));
    return reply_with_judged(ex, &j, q->rows, describe);
}

static status describe_roc(exchange *ex, const judgement *j, const outcomes *o) {
    return roc_describe(&ex->cx, o, ((const curve_query *)ex->query)->max_points, j->document);
}

static status model_roc(exchange *ex) {
    return reply_with_curves(ex, describe_roc);
}

const endpoint model_roc_endpoint = {
    .summary = "ROC curves: one for two classes, else one for each class.",
    .handle = model_roc,
    QUERY(curve_query, curve_params),
};

static status describe_precision_recall(exchange *ex, const judgement *j, const outcomes *o) {
    return precision_recall_describe(&ex->cx, o, ((const curve_query *)ex->query)->max_points, j->document);
}

static status model_precision_recall(exchange *ex) {
    return reply_with_curves(ex, describe_precision_recall);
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
    {GROUP(calibration_query, rows, judged_outcomes_params)},
    {WHOLE(calibration_query, bins, 10), .range = BETWEEN(1, MAX_CHART_BINS),
     .doc = "How many bins of probability."},
    {CHOICE(calibration_query, strategy, BINS_UNIFORM), .words = WORDS("uniform", "quantile"),
     .doc = "Bins of equal width, or with equal numbers of rows."},
    {0},
};

static status describe_calibration(exchange *ex, const judgement *j, const outcomes *o) {
    const calibration_query *q = ex->query;
    return calibration_describe(&ex->cx, o, q->bins, (bin_strategy)q->strategy, j->document);
}

static status model_calibration(exchange *ex) {
    const calibration_query *q = ex->query;
    judgement j;
    TRY(start_for_classifier(ex, &j));
    if (!j.model->pipeline.format.probabilities)
        return fail(&ex->cx, E_INVALID,
                    "%s gives scores, not probabilities, so it has no calibration. Train a model that gives "
                    "probabilities, such as LogisticRegression.",
                    j.entry->info.id);
    return reply_with_judged(ex, &j, q->rows, describe_calibration);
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
    {REAL(mistake_costs, cost_fp, 1), .range = BETWEEN(0, MAX_MISTAKE_COST),
     .doc = "What one false positive costs."},
    {REAL(mistake_costs, cost_fn, 1), .range = BETWEEN(0, MAX_MISTAKE_COST),
     .doc = "What one false negative costs."},
    {0},
};

static const param_spec cost_params[] = {
    {GROUP(cost_query, costs, mistake_params)},
    {GROUP(cost_query, curve, curve_params)},
    {0},
};

static status describe_cheapest_cut(exchange *ex, const judgement *j, const outcomes *o) {
    const cost_query *q = ex->query;
    return cheapest_cut_describe(&ex->cx, o, q->costs, NAN, q->curve.max_points, j->document);
}

static status model_threshold(exchange *ex) {
    const cost_query *q = ex->query;
    judgement j;
    outcomes o;
    TRY(start_for_classifier(ex, &j));
    if (!output_is_binary(&j.model->pipeline.format))
        return fail(&ex->cx, E_INVALID, "A threshold needs a classifier with exactly two classes.");
    TRY(mistake_costs_check(&ex->cx, q->costs));
    double chosen;
    rows_query rows = q->curve.rows;
    if (rows.on != ON_TRAINING_ROWS && rows.on != ON_OUT_OF_FOLD)
        return reply_with_judged(ex, &j, rows, describe_cheapest_cut);
    /* A model may know its training rows by heart, so their own scores say nothing about new rows. */
    rows.on = ON_OUT_OF_FOLD;
    TRY(judgement_weighted_outcomes(ex, &j, rows, &o));
    TRY(threshold_rule_solve(&ex->cx, &(threshold_rule){RULE_COSTS, .costs = q->costs}, &o, &chosen));
    TRY(cheapest_cut_describe(&ex->cx, &o, q->costs, chosen, q->curve.max_points, j.document));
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

static status describe_residuals(exchange *ex, const judgement *j, const outcomes *o) {
    const residuals_query *q = ex->query;
    TRY(residuals_describe(&ex->cx, o, q->bins, j->document));
    if (exchange_scope(ex) >= SCOPE_READ)
        return residuals_list(&ex->cx, o, q->curve.max_points, j->document);
    ctx_warn(&ex->cx, "rows_withheld", "The targets of single rows are listed only for the read scope.");
    return OK;
}

static status model_residuals(exchange *ex) {
    const residuals_query *q = ex->query;
    judgement j;
    TRY(judgement_start(ex, &j));
    if (output_is_class(&j.model->pipeline.format))
        return fail(&ex->cx, E_INVALID,
                    "%s predicts a class, so it has no residuals. Ask for its confusion matrix.",
                    j.entry->info.id);
    return reply_with_judged(ex, &j, q->curve.rows, describe_residuals);
}

const endpoint model_residuals_endpoint = {
    .summary = "A regressor's residuals: their spread, their histogram and points to plot.",
    .handle = model_residuals,
    QUERY(residuals_query, residuals_params),
};
