#include "core/pipeline/recipe.h"

typedef struct {
    const char *step;
    param_value params, columns;
} step_item;

const param_spec step_item_params[] = {
    {TEXT(step_item, step), .required = true, .doc = "One of GET /v1/steps."},
    {MIXED(step_item, params, FORM_OBJECT | FORM_NULL), .doc = "Its parameters."},
    {MIXED(step_item, columns, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "The columns that it works on, as the steps before it left them. By default all of its type."},
    {0},
};

static status configure_step(ctx *cx, const cJSON *given, arena *keep, step_config *out) {
    step_item item;
    TRY(params_parse(cx, step_item_params, given, keep, &item));
    TRY(step_find(cx, item.step, &out->step));
    void *params = TRY_NEW(cx, keep, char, out->step->params_size);
    TRY(under_field(cx, "params", params_parse(cx, out->step->params, item.params.json, keep, params)));
    if (out->step->check)
        TRY(under_field(cx, "params", out->step->check(cx, params)));
    if (param_is_set(item.columns) && !item.columns.json->child)
        return fail_at(cx, "columns",
                       "\"columns\" is empty. Name at least one, or leave it out to take all.");
    cJSON *in_effect = params_in_effect(out->step->params, item.params.json);
    out->params = params;
    out->in_effect = in_effect;
    out->columns = param_is_set(item.columns) ? item.columns.json : NULL;
    return json_keep(cx, keep, in_effect);
}

status steps_parse(ctx *cx, const cJSON *given, arena *keep, step_list *out) {
    size_t count = (size_t)cJSON_GetArraySize(given);
    if (count > MAX_STEPS)
        return fail_at(cx, "steps",
                       "There are %zu steps, and the most is %d. One step can take many columns.", count,
                       MAX_STEPS);
    step_config *items = TRY_NEW(cx, keep, step_config, count);
    *out = (step_list){.items = items};
    const cJSON *item;
    cJSON_ArrayForEach(item, given) {
        TRY(under_item(cx, "steps", out->count, configure_step(cx, item, keep, &items[out->count])));
        out->count++;
    }
    return OK;
}

cJSON *steps_to_json(step_list steps) {
    cJSON *list = cJSON_CreateArray();
    for (const step_config *c = steps.items; c < steps.items + steps.count; c++) {
        cJSON *item = json_append(list, cJSON_CreateObject());
        json_set_text(item, "step", c->step->name);
        json_set(item, "params", cJSON_Duplicate(c->in_effect, true));
        json_set(item, "columns", c->columns ? cJSON_Duplicate(c->columns, true) : cJSON_CreateNull());
    }
    return list;
}

status recipe_parse(ctx *cx, const cJSON *request, arena *keep, recipe *out) {
    const char *name = cJSON_GetStringValue(params_member(request, "estimator"));
    const cJSON *params = params_member(request, "params");
    *out = (recipe){0};
    if (name)
        TRY(registry_configure(cx, name, params, keep, &out->learner));
    else if (params && params->child)
        return fail_at(cx, "params", "\"params\" needs an \"estimator\" to apply to.");
    const cJSON *steps = params_member(request, "steps");
    return steps_parse(cx, cJSON_IsNull(steps) ? NULL : steps, keep, &out->steps);
}
