/* Parameter tables in words and as JSON, for error messages and references. */
#include "core/base/json/params.h"
#include "core/base/text/number.h"

static void write_range(buffer *out, param_range range) {
    if (!range.bounded)
        return;
    buffer_format(out, " %s %s", range.excludes_low ? "above" : "of at least", NUMBER_TEXT(range.low));
    if (isfinite(range.high))
        buffer_format(out, " and %s %s", range.excludes_high ? "below" : "at most", NUMBER_TEXT(range.high));
}

static void write_choice(buffer *out, size_t start, const char *text) {
    buffer_format(out, "%s%s", out->size > start ? " or " : "", text);
}

static void write_forms(buffer *out, const param_spec *spec, unsigned forms) {
    size_t start = out->size;
    if (forms & (FORM_WHOLE | FORM_REAL)) {
        write_choice(out, start, forms & FORM_REAL ? "a number" : "a whole number");
        write_range(out, spec->range);
    }
    for (size_t i = 0; (forms & FORM_WORD) && spec->words[i]; i++) {
        write_choice(out, start, "\"");
        buffer_format(out, "%s\"", spec->words[i]);
    }
    if (forms & FORM_FLAG)
        write_choice(out, start, "true or false");
    if (forms & FORM_TEXT)
        write_choice(out, start, "text");
    if (forms & FORM_LIST)
        write_choice(out, start, "a list");
    if (forms & FORM_OBJECT)
        write_choice(out, start, "an object");
    if ((forms & FORM_NULL) && !spec->required)
        write_choice(out, start, "null");
}

void param_write_accepted(buffer *out, const param_spec *spec) {
    write_forms(out, spec, spec->forms);
    if (spec->item_forms) {
        buffer_text(out, " (each item ");
        write_forms(out, spec, spec->item_forms);
        buffer_char(out, ')');
    }
}

cJSON *param_type_names(unsigned forms) {
    static const struct {
        unsigned forms, unless;
        const char *name;
    } types[] = {
        {FORM_REAL, 0, "number"},
        {FORM_WHOLE, FORM_REAL, "integer"},
        {FORM_WORD | FORM_TEXT, 0, "string"},
        {FORM_FLAG, 0, "boolean"},
        {FORM_LIST, 0, "array"},
        {FORM_OBJECT, 0, "object"},
        {FORM_NULL, 0, "null"},
    };
    cJSON *names = cJSON_CreateArray();
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((forms & types[i].forms) && !(forms & types[i].unless))
            json_append(names, cJSON_CreateString(types[i].name));
    return names;
}

cJSON *param_range_to_json(param_range range) {
    if (!range.bounded)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    json_set_number(json, range.excludes_low ? "exclusiveMinimum" : "minimum", range.low);
    if (isfinite(range.high))
        json_set_number(json, range.excludes_high ? "exclusiveMaximum" : "maximum", range.high);
    return json;
}

static cJSON *describe(const param_spec *spec) {
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "name", spec->name);
    json_add(json, "type", param_type_names(spec->forms));
    json_add(json, "default", param_default(spec));
    json_add(json, "range", param_range_to_json(spec->range));
    cJSON *choices = json_add(json, "choices", cJSON_CreateArray());
    for (size_t i = 0; spec->words && spec->words[i]; i++)
        json_append(choices, cJSON_CreateString(spec->words[i]));
    json_set_flag(json, "required", spec->required);
    json_set_flag(json, "inert", spec->inert);
    json_set_text(json, "description", spec->doc);
    return json;
}

cJSON *params_describe(const param_spec *table) {
    param_list list;
    params_flatten(table, &list);
    cJSON *described = cJSON_CreateArray();
    for (size_t i = 0; i < list.count; i++)
        json_append(described, describe(list.rows[i].spec));
    return described;
}
