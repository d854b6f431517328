#include "core/stats/effect.h"

const param_spec effect_params[] = {
    {GROUP(effect_options, inference, inference_params)},
    {TEXT(effect_options, x), .required = true,
     .doc = "The cause: a number, or a category of two levels, whose reference is by default the first."},
    {TEXT(effect_options, y), .required = true, .doc = "The outcome: a number column."},
    {MIXED(effect_options, covariates, FORM_LIST | FORM_NULL), .item_forms = FORM_TEXT,
     .doc = "Columns to hold fixed in every regression."},
    {0},
};

status effect_build(ctx *cx, const effect_options *o, const table *data, third_role role, const char *third,
                    arena *keep, effect *out) {
    TRY(table_find(cx, data, o->y, "y", &out->y));
    if (out->y->type == COLUMN_CATEGORY || out->y->type == COLUMN_SPARSE)
        return fail_at(cx, "y", "\"y\" must hold numbers, but \"%.80s\" is a %s column.", out->y->name,
                       column_type_names[out->y->type]);
    variable *list = TRY_RAW(cx, keep, variable, 2 + (size_t)cJSON_GetArraySize(o->covariates.json));
    size_t count = 0;
    TRY(variable_add(cx, data, o->x, "x", out->y, list, &count));
    list[0].single = true;
    if (role == MODERATOR)
        TRY(variable_add(cx, data, third, "moderator", out->y, list, &count));
    const cJSON *name;
    cJSON_ArrayForEach(name, o->covariates.json)
        TRY(variable_add(cx, data, name->valuestring, "covariates", out->y, list, &count));
    if (role == MEDIATOR) {
        TRY(variable_add(cx, data, third, "mediator", out->y, list, &count));
        list[count - 1].single = true;
    }
    out->x = &list[0];
    out->third = &list[role == MODERATOR ? 1 : count - 1];
    return terms_build(cx, &o->inference, data, out->y, list, count, keep, &out->terms);
}

status effect_require(ctx *cx, const term_fit *fit, const variable *v) {
    bool dropped = v->count == 0;
    for (size_t j = v->first; j < v->first + v->count; j++)
        dropped |= fit->relations[j] != NULL;
    if (dropped)
        return fail_at(cx, v->field,
                       "\"%.80s\" is constant or collinear with the other predictors, so its effect cannot "
                       "be told apart. Choose another column, or leave out those that determine it.",
                       v->column->name);
    return OK;
}

void effect_describe(const effect *e, cJSON *into) {
    json_set_text(into, "x", e->x->column->name);
    json_set_text(into, e->third->field, e->third->column->name);
    json_set_text(into, "y", e->y->name);
    terms_describe(&e->terms, into);
}
