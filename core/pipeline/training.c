#include "core/pipeline/training.h"

#include "core/base/clock.h"
#include "core/base/pool.h"
#include "core/estimators/registry.h"
#include "core/metrics/baseline.h"
#include "core/pipeline/compatibility.h"
#include "core/pipeline/leakage.h"
#include "core/pipeline/out_of_fold.h"
#include "core/pipeline/seen_rows.h"
#include "core/steps/chain_fit.h"

const param_spec training_params[] = {
    {TEXT(training_options, name), .doc = "The model's name. Without one, fitd makes one up."},
    {TEXT(training_options, dataset), .required = true,
     .doc = "The dataset to learn from: a name or name@version."},
    {GROUP(training_options, problem, problem_params)},
    {TEXT(training_options, estimator), .doc = "One of GET /v1/estimators. Without one, fitd chooses."},
    {MIXED(training_options, params, FORM_OBJECT | FORM_NULL), .doc = "The estimator's parameters."},
    {MIXED(training_options, effort, FORM_WORD | FORM_NULL), .words = WORDS("quick", "normal", "best"),
     .doc = "With no \"estimator\": one model, a blend, or a larger blend. The default is \"normal\", or in "
            "an analysis \"quick\"."},
    {TEXT(training_options, scoring),
     .doc = "A metric, or a scorer's name such as f1_macro. With no \"estimator\" it is what the choice "
            "optimises, by default log loss or squared error. An analysis reports it, and it picks a "
            "search's winner; by default r2 or accuracy does, or the loss that a quantile, Poisson or gamma "
            "model is for."},
    {STEPS_PARAM(training_options),
     .doc = "Preprocessing, in order. It is fitted on the training rows only."},
    {MIXED(training_options, split, FORM_OBJECT | FORM_NULL), .members = split_params,
     .doc = "Which rows to hold out. By default a quarter, with seed 0, stratified for a classifier where "
            "that is possible."},
    {TRAINING_PROMOTE_PARAM(training_options)},
    {0},
};

static status choose_split(ctx *cx, arena *keep, training *t) {
    const problem *p = &t->problem;
    if (!param_is_set(t->options.split) && p->task == CLASSIFIER) {
        split_options stratified = t->split_options;
        stratified.stratify = (param_value){FORM_FLAG, .number = true};
        status tried = split_rows(cx, &stratified, p->data, p->rows, p->target, keep, &t->split);
        if (tried != E_INVALID)
            return tried;
    }
    return split_rows(cx, &t->split_options, p->data, p->rows, p->target, keep, &t->split);
}

/* After the split is drawn, so that it stays scikit-learn's. */
static status drop_weightless_rows(ctx *cx, const problem *p, arena *keep, split *s) {
    bool held_out = s->test.count > 0;
    TRY(rows_with_weight(cx, s->train, p->weights, keep, &s->train));
    TRY(rows_with_weight(cx, s->test, p->weights, keep, &s->test));
    if (s->train.count == 0)
        return fail_at(cx, "weights",
                       "No training row has a weight above zero, so there is nothing to learn from.");
    if (held_out && s->test.count == 0)
        ctx_warn(cx, "empty_test_set", "Every held-out row has a weight of 0, so there are no test metrics.");
    return OK;
}

static status choose_test_set(ctx *cx, const table *separate, arena *keep, training *t) {
    const problem *p = &t->problem;
    t->test = (test_set){p->data, p->y, t->split.test, p->weights};
    if (!t->split_options.test_dataset)
        return OK;
    if (!separate)
        return fail_at(cx, "split.test_dataset", "The test dataset is not available here.");
    return under_field(cx, "split.test_dataset", problem_test_set(cx, p, separate, keep, &t->test));
}

status training_prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, training *out) {
    *out = (training){.request = request};
    training_options *o = &out->options;
    TRY(params_parse(cx, training_params, request, keep, &out->options));
    TRY(recipe_parse(cx, request, keep, &out->recipe));
    TRY(under_field(cx, "split", params_parse(cx, split_params, o->split.json, keep, &out->split_options)));
    o->problem.group = out->split_options.group;
    o->problem.hash = out->split_options.hash;
    o->problem.recipe = &out->recipe;
    TRY(problem_build(cx, &o->problem, data.data, out->recipe.learner.estimator, keep, &out->problem));
    if (!param_is_set(o->problem.positive))
        compatibility_keep_positive(data.live, &out->problem);
    if (promote_is_checked(o->promote))
        TRY(compatibility_check_problem(cx, data.live, &out->problem));
    output_format expected = {out->problem.classes,
                              .probabilities = out->recipe.learner.tags & HAS_PROBABILITIES};
    TRY(threshold_rule_check(cx, &out->problem.threshold, &expected));
    TRY(chain_check(cx, out->recipe.steps, &out->recipe.learner, &out->problem.features));
    TRY(under_field(cx, "split", choose_split(cx, keep, out)));
    TRY(under_field(cx, "split", problem_follow_split(cx, &out->split_options, keep, &out->problem)));
    TRY(drop_weightless_rows(cx, &out->problem, keep, &out->split));
    TRY(choose_test_set(cx, data.test, keep, out));
    if (promote_is_if_better(o->promote) && out->test.rows.count == 0)
        return fail_at(cx, "promote",
                       "\"if_better\" compares on held-out rows, and this split holds none out.");
    return OK;
}

/* Both defaults are defined on any fold, and log loss cannot be won by ignoring a rare class. */
status training_scorer(ctx *cx, const training *t, scorer *out) {
    return scorer_find(cx, t->options.scoring,
                       scorer_of(t->problem.task == CLASSIFIER ? METRIC_LOG_LOSS : METRIC_MSE), out);
}

enum { TRAIN, TEST, PARTS };

typedef struct {
    outcomes outcomes[PARTS];
    metric_set metrics[PARTS];
    scorer purpose;
} scoring;

static status compute_metrics(ctx *cx, scoring *s, size_t part) {
    TRY(metrics_compute(cx, &s->outcomes[part], &s->metrics[part]));
    return metrics_add(cx, &s->outcomes[part], s->purpose, &s->metrics[part]);
}

static status describe_weighted(ctx *cx, const training *t, const scoring *s, arena *keep, model *m,
                                cJSON *into) {
    SCRATCH(tmp, cx);
    outcomes train = s->outcomes[TRAIN], test = s->outcomes[TEST];
    TRY(outcomes_weigh(cx, &train, t->split.train, t->problem.weights, t->problem.data->rows, tmp));
    TRY(outcomes_weigh(cx, &test, t->test.rows, t->test.weights, t->test.data->rows, tmp));
    if (test.weights)
        m->held_out_weights = TRY_COPY(cx, keep, double, test.weights, test.count);
    TRY(metrics_describe_weighted(cx, &train, s->purpose, into, "train"));
    return metrics_describe_weighted(cx, &test, s->purpose, into, "test");
}

/* Warns of what makes the test metrics better than new rows will be. */
static status review_held_out(ctx *cx, const training *t, row_set train, const model *m) {
    const problem *p = &t->problem;
    TRY(leakage_review(cx, p, t->split.train, &m->pipeline, &m->held_out));
    if (t->split_options.test_dataset)
        return seen_rows_review_test_dataset(cx, &m->pipeline.inputs, (test_set){p->data, p->y, train},
                                             t->test);
    return seen_rows_review_held_out(cx, p, train, t->test.rows, &m->held_out);
}

/* What is left to do once both parts are predicted. The tasks run at once, the slowest first. Only the review
 * warns, so the warnings keep one order. */
enum { TRAIN_METRICS, REVIEW, TEST_METRICS, DRIFT_REFERENCE, SPLIT_RECORD, CLOSING_TASKS };

typedef struct {
    const training *training;
    row_set train;
    const number_histograms *numbers;
    scoring *scoring;
    arena *keep;
    model *model;
} closing;

static status run_closing_task(ctx *cx, void *argument, size_t task) {
    const closing *c = argument;
    const training *t = c->training;
    model *m = c->model;
    switch (task) {
    case REVIEW:
        return review_held_out(cx, t, c->train, m);
    case DRIFT_REFERENCE:
        return drift_reference_fit(cx, &m->pipeline, t->problem.data, c->train, c->numbers, &m->held_out,
                                   c->keep, &m->drift);
    case SPLIT_RECORD:
        return split_record_make(cx, &t->split, t->problem.data->rows, c->keep, &m->split);
    default:
        return compute_metrics(cx, c->scoring, task == TRAIN_METRICS ? TRAIN : TEST);
    }
}

/* Gives the model its held-out outcomes, drift reference and split, and makes its "metrics". */
static status score(ctx *cx, const training *t, row_set train, const number_histograms *numbers, arena *keep,
                    model *m, cJSON *metrics) {
    SCRATCH(tmp, cx);
    scoring s = {.purpose = learner_purpose(&t->recipe.learner)};
    row_set parts[PARTS] = {train, t->test.rows};
    bool separate = t->split_options.test_dataset;
    TRY(pipeline_score(cx, &m->pipeline, t->problem.data, t->problem.y, parts, separate ? 1 : PARTS, tmp,
                       s.outcomes));
    if (separate)
        TRY(pipeline_score(cx, &m->pipeline, t->test.data, t->test.y, &parts[TEST], 1, tmp,
                           &s.outcomes[TEST]));
    const outcomes *test = &s.outcomes[TEST];
    m->held_out = *test;
    m->held_out.actual = TRY_COPY(cx, keep, double, test->actual, test->count);
    m->held_out.outputs = TRY_COPY(cx, keep, double, test->outputs, test->count * output_width(test->format));
    TRY(parallel_for(cx, CLOSING_TASKS, run_closing_task, &(closing){t, train, numbers, &s, keep, m}));
    json_set(metrics, "train", metrics_to_json(&s.metrics[TRAIN]));
    json_set(metrics, "test", test->count ? metrics_to_json(&s.metrics[TEST]) : cJSON_CreateNull());
    if (t->problem.weights)
        TRY(describe_weighted(cx, t, &s, keep, m, json_set(metrics, "weighted", cJSON_CreateObject())));
    return baseline_review(cx, s.outcomes, s.metrics, metrics);
}

static cJSON *describe_split(const training *t) {
    cJSON *json = cJSON_CreateObject();
    json_set_count(json, "train_rows", t->split.train.count);
    json_set_count(json, "test_rows", t->test.rows.count);
    json_merge(json, params_in_effect(split_params, t->options.split.json));
    if (!param_is_set(t->split_options.stratify))
        json_set_flag(json, "stratify", t->split.stratified);
    return json;
}

static void describe_request(const training *t, const pipeline *fitted, cJSON *summary) {
    const learner_config *config = &t->recipe.learner;
    json_set_text(summary, "estimator", config->estimator->name);
    json_set_text(summary, "task", estimator_task(config->estimator));
    json_set(summary, "params", cJSON_Duplicate(config->in_effect, true));
    json_set_text(summary, "dataset", t->options.dataset);
    json_set_text(summary, "target", t->problem.target->name);
    cJSON *features = json_set(summary, "features", cJSON_CreateArray());
    for (size_t j = 0; j < t->problem.features.count; j++)
        json_append(features, cJSON_CreateString(t->problem.features.columns[j].name));
    json_set_text(summary, "weights", t->options.problem.weights);
    json_set(summary, "steps", steps_to_json(t->recipe.steps));
    json_set(summary, "split", describe_split(t));
    format_describe(&fitted->format, summary);
    json_set(summary, "threshold", threshold_to_json(&t->problem.threshold, &fitted->format));
    json_set_text(summary, "target_transform", target_transform_name(&fitted->target));
    if (t->choice)
        json_merge(summary, cJSON_Duplicate(t->choice, true));
}

/* An estimator that cross-validates by itself also gives the model its out-of-fold outcomes, and adds to
 * `reported`. */
static status fit(ctx *cx, const training *t, row_set train, column_visitor each_feature, cJSON *reported,
                  arena *keep, model *m) {
    SCRATCH(tmp, cx);
    fit_report report = {tmp, reported};
    recipe reporting = t->recipe;
    reporting.learner.report = &report;
    reporting.each_feature = each_feature;
    TRY(pipeline_fit(cx, &reporting, &t->problem, train, t->split.train, keep, &m->pipeline));
    if (!report.out_of_fold)
        return OK;
    target_transform_invert(&m->pipeline.target, report.out_of_fold, train.count);
    return out_of_fold_gather(cx, &t->problem, train, report.out_of_fold, &m->pipeline.format, keep,
                              &m->out_of_fold);
}

status training_run(ctx *cx, const training *t, arena *keep, model **out) {
    model *m = TRY_NEW(cx, keep, model, 1);
    double start = clock_seconds();
    SCRATCH(tmp, cx);
    row_set train; /* sorted once, for both fitting and scoring */
    TRY(rows_ascending(cx, t->split.train, t->problem.data->rows, tmp, &train));
    double fitted_at = threshold_rule_needs_scores(&t->problem.threshold) ? 0.2 : 0.9;
    ctx fitting = ctx_stage(cx, 0.02, fitted_at), folding = ctx_stage(cx, fitted_at, 0.9);
    JSON_OWNED *reported = cJSON_CreateObject();
    number_histograms *numbers;
    column_visitor each_feature;
    TRY(number_histograms_start(cx, &t->problem.features, train, tmp, keep, &numbers, &each_feature));
    TRY(ctx_adopt(cx, &fitting, fit(&fitting, t, train, each_feature, reported, keep, m)));
    double fit_seconds = clock_seconds() - start;
    TRY(ctx_adopt(cx, &folding,
                  out_of_fold_set_threshold(&folding, &t->recipe, &t->problem, train, keep, &m->out_of_fold,
                                            &m->pipeline.format)));
    ctx_progress(cx, 0.9);

    cJSON *summary = cJSON_CreateObject();
    TRY(json_keep(cx, keep, summary));
    describe_request(t, &m->pipeline, summary);
    json_merge(summary, json_move(&reported));
    TRY(score(cx, t, train, numbers, keep, m, json_set(summary, "metrics", cJSON_CreateObject())));
    json_set(summary, "warnings", cx->warnings ? warnings_take(cx->warnings) : cJSON_CreateArray());
    json_set_number(summary, "fit_seconds", fit_seconds);
    cJSON *request = cJSON_Duplicate(t->request, true);
    TRY(json_keep(cx, keep, request));
    m->summary = summary;
    m->request = request;
    *out = m;
    return model_finish(cx, keep, m);
}
