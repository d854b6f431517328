#include "core/estimators/meta/members.h"

#include "core/base/pool.h"
#include "core/steps/chain_fit.h"

typedef struct {
    const char *estimator;
    param_value params, steps;
} member_options;

const param_spec member_params[] = {
    {TEXT(member_options, estimator), .required = true, .doc = "One of GET /v1/estimators."},
    {MIXED(member_options, params, FORM_OBJECT | FORM_NULL), .doc = "Its parameters."},
    {STEPS_PARAM(member_options), .doc = "Its own preprocessing, after the request's."},
    {0},
};

static status parse_member(ctx *cx, const cJSON *given, arena *keep, member_config *out) {
    member_options o;
    TRY(params_parse(cx, member_params, given, keep, &o));
    TRY(registry_configure(cx, o.estimator, o.params.json, keep, &out->learner));
    out->request = given;
    return steps_parse(cx, o.steps.json, keep, &out->steps);
}

status member_list_parse(ctx *cx, const param_value *value, arena *keep, void *field) {
    size_t count = (size_t)cJSON_GetArraySize(value->json), i = 0;
    if (param_is_set(*value) && (count == 0 || count > MAX_LISTED_MEMBERS))
        return fail_at(cx, "", "There must be from 1 to %d members, and there are %zu.", MAX_LISTED_MEMBERS,
                       count);
    member_config *items = TRY_NEW(cx, keep, member_config, count);
    for (const cJSON *item = count ? value->json->child : NULL; item; item = item->next, i++)
        TRY(under_item(cx, "", i, parse_member(cx, item, keep, &items[i])));
    *(member_list *)field = (member_list){count, items};
    return OK;
}

status member_list_check(ctx *cx, member_list list, estimator_kind kind, bool need_probabilities) {
    for (const member_config *m = list.items; m < list.items + list.count; m++) {
        const estimator *e = m->learner.estimator;
        if (e->kind != kind)
            return fail_at(cx, "estimators", "%s is for %s, and this ensemble is for %s.", e->name,
                           estimator_task(e), task_name(kind == CLASSIFIER));
        if (need_probabilities && !(m->learner.tags & HAS_PROBABILITIES))
            return fail_at(cx, "estimators",
                           "%s gives no probabilities with these parameters, so it cannot be averaged. Put "
                           "it inside a CalibratedClassifierCV.",
                           e->name);
    }
    return OK;
}

status member_list_or_default(ctx *cx, member_list given, bool for_classes, arena *keep, member_list *out) {
    *out = given;
    if (given.count)
        return OK;
    const char *text;
    cJSON *list;
    TRY(arena_format(
        cx, keep, &text,
        "[{\"estimator\": \"%s\"}, {\"estimator\": \"RandomForest%s\", \"params\": {\"n_estimators\": 10}}]",
        for_classes ? "LogisticRegression" : "Ridge", for_classes ? "Classifier" : "Regressor"));
    TRY(json_parse(cx, span_of(text), &list));
    TRY(json_keep(cx, keep, list));
    return member_list_parse(cx, &(param_value){FORM_LIST, .json = list}, keep, out);
}

/* Leaves out the sparse features, for an estimator that cannot take them, unless there are no others. */
static status choose_features(ctx *cx, const member_config *config, const design *x, arena *keep, member *m) {
    uint32_t *chosen = TRY_RAW(cx, keep, uint32_t, config->learner.tags & TAKES_SPARSE ? 0 : x->count);
    size_t count = 0;
    for (uint32_t j = 0; !(config->learner.tags & TAKES_SPARSE) && j < x->count; j++)
        if (x->features[j].kind != FEATURE_SPARSE)
            chosen[count++] = j;
    m->features = chosen;
    m->feature_count = count < x->count ? count : 0;
    return OK;
}

status member_fit(ctx *cx, const member_config *config, const samples *training, const samples *validation,
                  size_t stream, arena *keep, member *out) {
    SCRATCH(tmp, cx);
    samples s = *training, held_out;
    *out = (member){0};
    TRY(choose_features(cx, config, &s.x, keep, out));
    if (out->feature_count)
        TRY(design_select(cx, &training->x, out->features, out->feature_count, tmp, &s.x));
    table columns;
    TRY(design_columns(cx, &s.x, tmp, &columns));
    if (config->steps.count)
        TRY(table_index(cx, &columns, tmp));
    out->steps = TRY_NEW(cx, keep, chain, 1);
    ctx unwatched = ctx_stage(cx, 0, 0);
    chain_input given = {&columns, s.x.rows, training};
    TRY(ctx_adopt(
        cx, &unwatched,
        chain_fit(&unwatched, config->steps, &config->learner, given, tmp, keep, out->steps, &s.x)));
    s.validation = validation ? &held_out : NULL;
    if (validation) {
        held_out = *validation;
        TRY(member_design(cx, out, &validation->x, tmp, &held_out.x));
    }
    s.seed = training->random_state + stream;
    return learner_fit(cx, &config->learner, &s, keep, &out->predictor);
}

typedef struct {
    member_list list;
    const samples *samples;
    arena *keep;
    member *members;
} whole_fits;

static status fit_whole(ctx *cx, void *argument, size_t i) {
    const whole_fits *w = argument;
    return under_item(cx, "params.estimators", i,
                      member_fit(cx, &w->list.items[i], w->samples, NULL, 0, w->keep, &w->members[i]));
}

status members_fit_all(ctx *cx, member_list list, const samples *s, arena *keep, composite *out) {
    out->combine = (combination){COMBINE_MEAN, list.count, s->classes};
    out->members = TRY_NEW(cx, keep, member, list.count);
    return parallel_steps(cx, list.count, fit_whole, &(whole_fits){list, s, keep, out->members});
}

status cross_validation_plan(ctx *cx, const samples *s, size_t most, size_t used, arena *keep,
                             cross_validation *out) {
    fold_source source = samples_fold_source(s);
    TRY(inner_folds(cx, &source, most, s->random_state, keep, &out->folds));
    out->count = MIN(used, out->folds.count);
    out->splits = TRY_RAW(cx, keep, split, out->count);
    out->starts = TRY_NEW(cx, keep, size_t, out->count + 1);
    uint32_t *tested = TRY_RAW(cx, keep, uint32_t, s->x.rows.count);
    for (size_t fold = 0, at = 0; fold < out->count; out->starts[++fold] = at) {
        split *parts = &out->splits[fold];
        TRY(folds_split(cx, &out->folds, out->folds.count - out->count + fold, keep, parts));
        TRY(rows_ascending(cx, parts->train, s->x.rows.count, keep, &parts->train));
        TRY(rows_ascending(cx, parts->test, s->x.rows.count, keep, &parts->test));
        for (size_t i = 0; i < parts->test.count; i++)
            tested[at++] = (uint32_t)row_at(parts->test, i);
    }
    return samples_pick(cx, s, (row_set){.index = tested, .count = out->starts[out->count]}, keep,
                        &out->tested);
}

status member_fit_fold(ctx *cx, const member_config *config, const samples *s, const cross_validation *cv,
                       size_t fold, bool stops_on_them, arena *keep, member *out) {
    SCRATCH(tmp, cx);
    samples training, validation;
    TRY(samples_pick(cx, s, cv->splits[fold].train, tmp, &training));
    TRY(samples_pick(cx, s, cv->splits[fold].test, tmp, &validation));
    return member_fit(cx, config, &training, stops_on_them ? &validation : NULL, fold, keep, out);
}

status member_predict_fold(ctx *cx, const member *m, const cross_validation *cv, size_t fold,
                           double *outputs) {
    design x = design_slice(&cv->tested.x, cv->starts[fold], cv->starts[fold + 1] - cv->starts[fold]);
    size_t width = predictor_outputs(&m->predictor);
    double *part = outputs + cv->starts[fold] * width;
    TRY(member_predict(cx, m, &x, part));
    for (size_t i = 0; i < x.rows.count * width; i++)
        if (!isfinite(part[i]))
            return fail(cx, E_NUMERIC, "A member's prediction overflowed. Scale the features.");
    return OK;
}
