#include "core/selection/validation.h"

#include "core/selection/automatic.h"

const param_spec validation_params[] = {
    {GROUP(validation_options, training, training_params)},
    {MIXED(validation_options, cv, FORM_WHOLE | FORM_OBJECT | FORM_NULL), .range = BETWEEN(2, MAX_FOLDS),
     .members = cv_params,
     .doc = "A number of unshuffled folds, or their settings. By default five folds that follow \"split\": "
            "shuffled with seed 0, or forward in time."},
    {0},
};

/* A group named in either place holds in both, which also keeps it out of the default features. So does a
 * time, unless the split has a way of its own to choose rows. */
static status align_split(ctx *cx, cJSON *request, const cv_options *cv, validation_rows rows, arena *keep) {
    cJSON *split = json_get(request, "split");
    split_options given;
    TRY(under_field(cx, "split", params_parse(cx, split_params, split, keep, &given)));
    if (cv->group && given.group && strcasecmp(cv->group, given.group) != 0)
        return fail_at(cx, "cv.group", "\"cv\" and \"split\" name different groups; keep one.");
    bool only_keys = cJSON_GetArraySize(split) == (given.group != NULL) + (given.time != NULL);
    bool holds_nothing_out = only_keys && (rows == ALL_ROWS || cv_is_holdout(cv));
    if (!split && (cv->group || cv->time || holds_nothing_out))
        split = json_set(request, "split", cJSON_CreateObject());
    if (holds_nothing_out)
        json_set_number(split, "test_size", 0);
    if (cv->group && !given.group)
        json_set_text(split, "group", cv->group);
    if (cv->time && split_is_plain(&given))
        json_set_text(split, "time", cv->time);
    return OK;
}

/* Here, so that a fault is reported under "cv" and not under the "split" that the name is copied to. */
static status check_cv_columns(ctx *cx, const cv_options *cv, const table *data, arena *keep) {
    const column *group;
    const double *times;
    if (cv->group)
        TRY(table_find(cx, data, cv->group, "group", &group));
    return cv->time ? split_read_times(cx, data, cv->time, rows_all(0), keep, &times) : OK;
}

status validation_choose_scoring(ctx *cx, const char *name, scorer purpose, validation *v) {
    bool lone_rows = v->folds.rows.count < 2 * (v->folds.count + (v->folds.keys.times != NULL));
    if (purpose.metric == METRIC_R2 && lone_rows) /* r2 is undefined on one row */
        purpose.metric = METRIC_MSE;
    TRY(scorer_find(cx, name, purpose, &v->scoring));
    const metric_spec *spec = &metric_specs[v->scoring.metric];
    size_t classes = labels_count(&v->training.problem.classes);
    if (spec->two_classes && classes > 2)
        return fail_at(cx, "scoring", "%s is for two classes, and the target has %zu. Try balanced_accuracy.",
                       spec->name, classes);
    return OK;
}

status validation_prepare(ctx *cx, cJSON *request, const validation_options *options, validation_rows rows,
                          training_data data, arena *keep, validation *out) {
    cv_options cv;
    TRY(cv_parse(cx, options->cv, &cv));
    TRY(under_field(cx, "cv", check_cv_columns(cx, &cv, data.data, keep)));
    TRY(align_split(cx, request, &cv, rows, keep));
    TRY(training_prepare(cx, request, data, keep, &out->training));
    const training *t = &out->training;
    row_set folded = rows == ALL_ROWS ? t->problem.rows : t->split.train;
    TRY(cv_folds(cx, &cv, &t->problem, &t->split_options, folded, keep, &out->folds));
    scorer purpose = t->recipe.learner.estimator ? learner_purpose(&t->recipe.learner)
                                                 : usual_scorer(t->problem.task == CLASSIFIER);
    return validation_choose_scoring(cx, options->training.scoring, purpose, out);
}

cJSON *validation_start_result(const char *kind, const validation *v, job_output *out) {
    const training *t = &v->training;
    const estimator *e = t->recipe.learner.estimator;
    cJSON *result = analysis_start_result(kind, t->options.dataset, out);
    json_set_text(result, "target", t->problem.target->name);
    json_set_text(result, "task", t->problem.task == CLASSIFIER ? "classification" : "regression");
    json_set_text(result, "estimator", e ? e->name : NULL);
    json_set(result, "cv", folds_to_json(&v->folds));
    return result;
}

status validation_recipe(ctx *cx, const validation *v, arena *keep, recipe *out, cJSON *result) {
    training t = v->training;
    if (!t.recipe.learner.estimator) {
        ctx choosing = ctx_stage(cx, 0, 0.3);
        TRY(ctx_adopt(cx, &choosing, automatic_choose(&choosing, &t, EFFORT_QUICK, keep)));
        if (t.choice) {
            json_merge(result, cJSON_Duplicate(t.choice, true));
            ctx_warn(cx, "estimator_chosen",
                     "%s was chosen on these same rows, so its scores are slightly optimistic.",
                     t.recipe.learner.estimator->name);
        }
        *cx = ctx_stage(cx, 0.3, 1);
    }
    *out = t.recipe;
    json_set_text(result, "estimator", out->learner.estimator->name);
    json_set(result, "params", cJSON_Duplicate(out->learner.in_effect, true));
    json_set(result, "steps", steps_to_json(out->steps));
    return OK;
}
