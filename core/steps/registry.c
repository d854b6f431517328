#include "core/steps/registry.h"

#include "core/learn/counterparts.h"

#define STEP(name) extern const step name##_step;
#include "core/steps/registry.def"
#undef STEP

const step *const all_steps[] = {
#define STEP(name) &name##_step,
#include "core/steps/registry.def"
#undef STEP
};

const size_t step_count = COUNT_OF(all_steps);

status step_find(ctx *cx, const char *name, const step **out) {
    suggestion nearest = {.typed = name};
    for (size_t i = 0; i < step_count; i++) {
        *out = all_steps[i];
        if (text_same_name((*out)->name, name))
            return OK;
    }
    if (counterpart_advice(name))
        return fail_at(cx, "step", "fitd has no %.80s. %s", name, counterpart_advice(name));
    for (size_t i = 0; i < step_count; i++)
        suggestion_offer(&nearest, all_steps[i]->name);
    return fail_at(cx, "step", "There is no step \"%.80s\".%s GET /v1/steps lists them all.", name,
                   suggestion_hint(&nearest));
}

cJSON *step_to_json(const step *s) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "name", s->name);
    json_set_text(json, "summary", s->summary);
    json_set_text(json, "differences", s->differences);
    cJSON *takes = json_add(json, "takes", cJSON_CreateArray());
    for (size_t type = 0; column_type_names[type]; type++)
        if (s->takes & 1U << type)
            json_append(takes, cJSON_CreateString(column_type_names[type]));
    if (s->takes & TEXTS)
        json_append(takes, cJSON_CreateString(column_type_names[COLUMN_CATEGORY]));
    json_add(json, "params", params_describe(s->params));
    return json;
}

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
