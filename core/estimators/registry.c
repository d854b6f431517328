#include "core/estimators/registry.h"

#include "core/learn/counterparts.h"
#include "core/model/steps/step.h"

const estimator *const estimators[] = {
#define ESTIMATOR(name) &name##_estimator,
#include "core/estimators/registry.def"
#undef ESTIMATOR
};

const size_t estimator_count = COUNT_OF(estimators);

const estimator *estimator_find(const char *name) {
    for (size_t i = 0; i < estimator_count; i++)
        if (text_same_name(estimators[i]->name, name))
            return estimators[i];
    return NULL;
}

status registry_configure(ctx *cx, const char *name, const cJSON *params, arena *keep, learner_config *out) {
    const estimator *found = estimator_find(name);
    if (found)
        return under_field(cx, "params", learner_configure(cx, found, params, keep, out));
    if (counterpart_advice(name))
        return fail_at(cx, "estimator", "fitd has no %.80s. %s", name, counterpart_advice(name));
    for (size_t i = 0; i < step_count; i++)
        if (text_same_name(all_steps[i]->name, name))
            return fail_at(cx, "estimator", "%s is a step, not an estimator. Put it in \"steps\".",
                           all_steps[i]->name);
    suggestion nearest = {.typed = name};
    for (size_t i = 0; i < estimator_count; i++)
        suggestion_offer(&nearest, estimators[i]->name);
    return fail_at(cx, "estimator", "There is no estimator \"%.80s\".%s GET /v1/estimators lists them all.",
                   name, suggestion_hint(&nearest));
}

typedef struct {
    const char *estimator;
    param_value params;
} nested_options;

const param_spec nested_params[] = {
    {TEXT(nested_options, estimator), .required = true, .doc = "One of GET /v1/estimators."},
    {MIXED(nested_options, params, FORM_OBJECT | FORM_NULL), .doc = "Its parameters."},
    {0},
};

status registry_parse_nested(ctx *cx, const param_value *value, arena *keep, void *field) {
    if (!param_is_set(*value))
        return OK;
    nested_options nested;
    TRY(params_parse(cx, nested_params, value->json, keep, &nested));
    return registry_configure(cx, nested.estimator, nested.params.json, keep, field);
}

status estimator_describe_fit(ctx *cx, const predictor *p, cJSON *fitted) {
    const estimator *e = estimator_find(p->record.estimator);
    TRY(record_describe(cx, &p->record, fitted));
    return e && e->describe && p->form == e->form ? e->describe(cx, p, fitted) : OK;
}

const char *estimator_task(const estimator *e) {
    return task_name(e->kind == CLASSIFIER);
}

cJSON *estimator_to_json(const estimator *e) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "name", e->name);
    json_set_text(json, "task", estimator_task(e));
    json_set_text(json, "summary", e->summary);
    json_set_text(json, "differences", e->differences);
    json_add(json, "params", params_describe(e->params));
    return json;
}
