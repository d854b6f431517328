#include "api/openapi/param_schemas.h"

#include "api/openapi/shapes.h"
#include "core/estimators/registry.h"
#include "core/jobs/analyses.h"
#include "core/steps/registry.h"

static cJSON *word_list(const char *const *words) {
    cJSON *list = cJSON_CreateArray();
    for (; *words; words++)
        json_append(list, cJSON_CreateString(*words));
    return list;
}

/* "enum" binds every type, so beside other forms it must be made to apply to strings alone. */
static void limit_to_words(const param_spec *spec, unsigned forms, cJSON *schema) {
    if (forms & ~(FORM_WORD | FORM_NULL)) {
        json_set_text(json_set(schema, "if", cJSON_CreateObject()), "type", "string");
        schema = json_set(schema, "then", cJSON_CreateObject());
    }
    cJSON *words = json_set(schema, "enum", word_list(spec->words));
    if (forms == (FORM_WORD | FORM_NULL))
        json_append(words, cJSON_CreateNull());
}

static cJSON *forms_schema(const param_spec *spec, unsigned forms) {
    cJSON *schema = cJSON_CreateObject(), *types = param_type_names(forms);
    json_set(schema, "type",
             cJSON_GetArraySize(types) == 1 ? cJSON_Duplicate(types->child, true) : json_move(&types));
    cJSON_Delete(types);
    if (forms & (FORM_WHOLE | FORM_REAL))
        json_merge(schema, param_range_to_json(spec->range));
    if (forms & FORM_OBJECT)
        json_set_flag(schema, "additionalProperties", true); /* else code generators allow no members */
    if (spec->storage == STORE_SIZE && !spec->range.bounded)
        json_set_number(schema, "minimum", 0);
    if ((forms & FORM_WORD) && !(forms & FORM_TEXT))
        limit_to_words(spec, forms, schema);
    return schema;
}

static void add_members(const param_spec *table, cJSON *schema) {
    param_list list;
    params_flatten(table, &list);
    cJSON *properties = json_set(schema, "properties", cJSON_CreateObject());
    cJSON *required = json_set(schema, "required", cJSON_CreateArray());
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        json_set(properties, spec->name, param_schema(spec));
        if (spec->required)
            json_append(required, cJSON_CreateString(spec->name));
    }
    json_set_flag(schema, "additionalProperties", false);
    if (json_get(properties, "params") && (json_get(properties, "step") || json_get(properties, "estimator")))
        json_append(json_set(schema, "allOf", cJSON_CreateArray()),
                    shape_reference(json_get(properties, "step") ? "StepChoice" : "EstimatorChoice"));
}

cJSON *param_schema(const param_spec *spec) {
    cJSON *schema = forms_schema(spec, spec->required ? spec->forms & ~FORM_NULL : spec->forms);
    if (spec->forms & FORM_LIST) {
        cJSON *item = json_set(
            schema, "items", spec->item_forms ? forms_schema(spec, spec->item_forms) : cJSON_CreateObject());
        if (spec->members && !(spec->forms & FORM_OBJECT))
            add_members(spec->members, item);
    }
    if ((spec->forms & FORM_OBJECT) && spec->members)
        add_members(spec->members, schema);
    else if ((spec->forms & FORM_OBJECT) && spec->item_forms)
        json_set(schema, "additionalProperties", forms_schema(spec, spec->item_forms));
    if (param_is_set(spec->fallback) && !spec->required)
        json_set(schema, "default", param_default(spec));
    if (spec->doc)
        json_set_text(schema, "description", spec->doc);
    return schema;
}

cJSON *params_schema(const param_spec *table) {
    cJSON *schema = cJSON_CreateObject();
    json_set_text(schema, "type", "object");
    add_members(table, schema);
    return schema;
}

static cJSON *add_property(cJSON *schema, const char *key, cJSON *property) {
    return json_set(json_set(schema, "properties", cJSON_CreateObject()), key, property);
}

/* The schema `title` lets `key` be `name`, and then holds "params" to that name's table. */
static void add_choice(cJSON *schemas, const char *title, const char *key, const char *name,
                       const char *summary, const param_spec *table) {
    cJSON *choice = json_get(schemas, title);
    if (!choice) {
        choice = json_set(schemas, title, cJSON_CreateObject());
        cJSON *names = json_set(add_property(choice, key, cJSON_CreateObject()), "enum", cJSON_CreateArray());
        json_append(names, cJSON_CreateNull());
        json_set(choice, "allOf", cJSON_CreateArray());
    }
    json_append(json_get(json_get(json_get(choice, "properties"), key), "enum"), cJSON_CreateString(name));
    char params_title[96];
    text_format(params_title, sizeof params_title, "%sParams", name);
    cJSON *params = json_set(schemas, params_title, params_schema(table));
    json_set(params, "type", param_type_names(FORM_OBJECT | FORM_NULL));
    json_set_text(params, "description", summary);
    cJSON *rule = json_append(json_get(choice, "allOf"), cJSON_CreateObject());
    cJSON *condition = json_set(rule, "if", cJSON_CreateObject());
    json_set_text(add_property(condition, key, cJSON_CreateObject()), "const", name);
    json_set(condition, "required", word_list(WORDS(key)));
    add_property(json_set(rule, "then", cJSON_CreateObject()), "params", shape_reference(params_title));
}

void add_registered_schemas(cJSON *schemas) {
    for (const estimator *const *e = estimators; e < estimators + estimator_count; e++)
        add_choice(schemas, "EstimatorChoice", "estimator", (*e)->name, (*e)->summary, (*e)->params);
    for (const step *const *s = all_steps; s < all_steps + step_count; s++)
        add_choice(schemas, "StepChoice", "step", (*s)->name, (*s)->summary, (*s)->params);
    cJSON *kinds =
        json_set(json_set(schemas, "AnalysisRequest", cJSON_CreateObject()), "oneOf", cJSON_CreateArray());
    for (size_t i = 0; i < analysis_count; i++) {
        cJSON *request = json_append(kinds, params_schema(analyses[i]->params));
        json_set_text(request, "title", analyses[i]->name);
        json_set_text(request, "description", analyses[i]->summary);
    }
}
