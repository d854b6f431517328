/* Cross-validates each combination of a grid on the training rows, then refits and stores the best. */
#include "core/selection/grid.h"
#include "core/selection/recipe_edit.h"
#include "core/selection/validation.h"

typedef struct {
    validation_options validation;
    grid_options grid;
} search_options;

static const param_spec specs[] = {
    {ANALYSIS_KIND_PARAM("search")},
    {GROUP(search_options, validation, validation_params)},
    {GROUP(search_options, grid, grid_params)},
    {0},
};

typedef struct {
    validation validation;
    candidate_list candidates;
} search;

/* Candidates share one scale: what they are all for or, if they differ, the usual one for the task. */
static status choose_scoring(ctx *cx, const char *name, search *s) {
    validation *v = &s->validation;
    scorer shared = learner_purpose(&v->training.recipe.learner);
    const candidate *end = s->candidates.items + s->candidates.count;
    size_t settings = 0;
    bool alike = true;
    scorer named = v->scoring;
    for (const candidate *c = s->candidates.items; c < end; c++) {
        scorer own = c->error ? shared : learner_purpose(&c->recipe.learner);
        alike &= own.metric == shared.metric && own.setting == shared.setting;
        if (name && own.metric == named.metric && (settings == 0 || own.setting != named.setting)) {
            named = own;
            settings++;
        }
    }
    if (settings > 1)
        return fail_at(cx, "scoring",
                       "The candidates aim at different quantiles or powers, so their %s scores cannot be "
                       "compared. Search for each separately.",
                       metric_specs[named.metric].name);
    return validation_choose_scoring(cx, name,
                                     name    ? named
                                     : alike ? shared
                                             : usual_scorer(v->training.problem.task == CLASSIFIER),
                                     v);
}

static status check_scoring(ctx *cx, const search *s) {
    const validation *v = &s->validation;
    bool probabilities = false;
    for (size_t i = 0; i < s->candidates.count; i++)
        probabilities |= (s->candidates.items[i].recipe.learner.tags & HAS_PROBABILITIES) != 0;
    if (metric_specs[v->scoring.metric].input == FROM_PROBABILITIES && !probabilities)
        return fail_at(cx, "scoring", "%s needs probabilities, which this %s does not give. Try roc_auc.",
                       metric_specs[v->scoring.metric].name, v->training.recipe.learner.estimator->name);
    return OK;
}

static status prepare(ctx *cx, const cJSON *request, training_data data, arena *keep, void **plan) {
    search *s = *plan = TRY_NEW(cx, keep, search, 1);
    search_options options;
    cJSON *inner;
    TRY(params_parse(cx, specs, request, keep, &options));
    if (!options.validation.training.estimator)
        return fail_at(
            cx, "estimator",
            "A search needs an \"estimator\". To compare estimators, POST /v1/models without one.");
    TRY(training_request_copy(cx, request, keep, &inner));
    TRY(grid_expand(cx, &options.grid, inner, keep, &s->candidates));
    const candidate *valid = s->candidates.items;
    while (valid->error)
        valid++;
    recipe_request_apply(inner, valid->request);
    TRY(validation_prepare(cx, inner, &options.validation, TRAINING_ROWS, data, keep, &s->validation));
    TRY(experiment_check_size(cx, s->candidates.count, &s->validation.folds, "grid"));
    TRY(choose_scoring(cx, options.validation.training.scoring, s));
    return check_scoring(cx, s);
}

static cJSON *candidate_to_json(const search *s, const experiment *e, size_t index) {
    const contender *t = &e->contenders[index];
    cJSON *json = cJSON_CreateObject();
    json_set(json, "params", cJSON_Duplicate(s->candidates.items[index].params, true));
    json_set_number(json, "score", contender_score(e, t));
    contender_describe(e, t, json);
    return json;
}

static void describe_candidates(ctx *cx, const search *s, const experiment *e, size_t best, cJSON *into) {
    json_set_text(into, "scoring", metric_specs[e->scoring.metric].name);
    cJSON *list = json_set(into, "candidates", cJSON_CreateArray());
    size_t failed = 0;
    for (size_t i = 0; i < e->count; i++) {
        json_append(list, candidate_to_json(s, e, i));
        failed += e->contenders[i].error != NULL;
    }
    json_set(into, "best", candidate_to_json(s, e, best));
    json_set_count(into, "best_index", best);
    if (failed)
        ctx_warn(cx, "candidates_failed",
                 "%zu of the search's %zu candidates failed; each has its \"error\".", failed, e->count);
    contender_warn_undefined(cx, e, &e->contenders[best]);
}

static status refit(ctx *cx, const search *s, const candidate *winner, arena *keep, model **out) {
    SCRATCH(tmp, cx);
    training t = s->validation.training;
    cJSON *request;
    TRY(training_request_copy(cx, t.request, tmp, &request));
    recipe_request_apply(request, winner->request);
    t.request = request;
    t.recipe = winner->recipe;
    return training_run(cx, &t, keep, out);
}

static status run(ctx *cx, const void *plan, arena *model_memory, job_output *out) {
    const search *s = plan;
    const validation *v = &s->validation;
    SCRATCH(tmp, cx);
    size_t count = s->candidates.count;
    experiment e = {&v->training.problem, &v->folds, TRY_NEW(cx, tmp, contender, count), count, v->scoring};
    for (size_t i = 0; i < count; i++)
        e.contenders[i] =
            (contender){.recipe = s->candidates.items[i].recipe, .error = s->candidates.items[i].error};
    double share = 1 - 1 / (double)(count * v->folds.count + 1);
    ctx searching = ctx_stage(cx, 0, share);
    TRY(ctx_adopt(cx, &searching, experiment_run(&searching, &e, tmp)));
    const contender *best = experiment_best(&e);
    if (!best)
        return fail_at(cx, "scoring",
                       "\"%s\" is undefined on every fold's test rows. Use fewer folds, or another metric.",
                       metric_specs[v->scoring.metric].name);
    cJSON *result = validation_start_result("search", v, out);
    describe_candidates(cx, s, &e, (size_t)(best - e.contenders), result);
    ctx refitting = ctx_stage(cx, share, 1);
    TRY(ctx_adopt(
        cx, &refitting,
        refit(&refitting, s, &s->candidates.items[best - e.contenders], model_memory, &out->model)));
    json_set(result, "warnings", cJSON_Duplicate(json_get(out->model->summary, "warnings"), true));
    return OK;
}

const job_kind search_analysis = {
    .name = "search",
    .summary = "Cross-validate a grid of parameters on the training rows, and store the best model.",
    .params = specs,
    .prepare = prepare,
    .run = run,
};
