#include "core/base/json/params.h"

#include <assert.h>

#include "core/base/text/number.h"

static void flatten_into(const param_spec *table, size_t base, param_list *out) {
    for (const param_spec *spec = table; spec && spec->name; spec++) {
        if (spec->storage == STORE_GROUP) {
            flatten_into(spec->members, base + spec->offset, out);
            continue;
        }
        assert(out->count < MAX_PARAMS);
        out->rows[out->count].spec = spec;
        out->rows[out->count++].offset = base + spec->offset;
    }
}

void params_flatten(const param_spec *table, param_list *out) {
    out->count = 0;
    flatten_into(table, 0, out);
}

/* list->count when there is none. */
static size_t find_row(const param_list *list, const char *name) {
    size_t found = list->count;
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->rows[i].spec->name, name))
            return i;
        if (text_same_name(list->rows[i].spec->name, name))
            found = i;
    }
    return found;
}

const param_spec *params_find(const param_spec *table, const char *name) {
    param_list list;
    params_flatten(table, &list);
    size_t row = find_row(&list, name);
    return row < list.count ? list.rows[row].spec : NULL;
}

cJSON *params_member(const cJSON *object, const char *key) {
    for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member; member = member->next)
        if (text_same_name(member->string, key))
            return member;
    return NULL;
}

static bool in_range(param_range range, double value) {
    if (!range.bounded)
        return true;
    return (range.excludes_low ? value > range.low : value >= range.low) &&
           (range.excludes_high ? value < range.high : value <= range.high);
}

static param_form form_of_number(const param_spec *spec, unsigned forms, const cJSON *json) {
    double number = json->valuedouble;
    if (!isfinite(number) || !in_range(spec->range, number))
        return 0;
    if (number == 1 && (json->type & JSON_WRITTEN_AS_REAL) && (forms & FORM_REAL))
        return FORM_REAL;
    bool fits_field = number >= 0 || spec->storage != STORE_SIZE;
    return (forms & FORM_WHOLE) && number_is_whole(number) && fits_field ? FORM_WHOLE : FORM_REAL;
}

/* The form is 0, or outside `forms`, when the value is not acceptable. */
static param_value classify(const param_spec *spec, unsigned forms, const cJSON *json) {
    param_value value = {.json = json, .text = cJSON_GetStringValue(json)};
    if (cJSON_IsNumber(json)) {
        value.number = json->valuedouble;
        value.form = form_of_number(spec, forms, json);
    } else if (cJSON_IsBool(json)) {
        value.number = cJSON_IsTrue(json);
        value.form = FORM_FLAG;
    } else if (value.text) {
        while (spec->words && spec->words[value.word] && !text_same_name(spec->words[value.word], value.text))
            value.word++;
        value.form = spec->words && spec->words[value.word] ? FORM_WORD : FORM_TEXT;
    } else {
        value.form = cJSON_IsArray(json) ? FORM_LIST : cJSON_IsObject(json) ? FORM_OBJECT : FORM_NULL;
    }
    return value;
}

static status refuse_value(ctx *cx, const param_spec *spec, const cJSON *json) {
    BUFFER(accepted, cx);
    BUFFER(given, cx);
    param_write_accepted(&accepted, spec);
    json_write(&given, json);
    bool overflowed = cJSON_IsNumber(json) && !isfinite(json->valuedouble);
    return fail_at(cx, spec->name, "\"%s\" must be %s, not %.80s.", spec->name, buffer_string(&accepted),
                   overflowed ? "a number too large to hold" : buffer_string(&given));
}

static status check_value(ctx *cx, const param_spec *spec, const cJSON *json, param_value *out) {
    *out = classify(spec, spec->forms, json);
    if (!(out->form & spec->forms))
        return refuse_value(cx, spec, json);
    for (const cJSON *item = json->child; item && spec->item_forms; item = item->next)
        if (!(classify(spec, spec->item_forms, item).form & spec->item_forms))
            return refuse_value(cx, spec, json);
    return OK;
}

static void store(const param_spec *spec, const param_value *value, void *field) {
    switch (spec->storage) {
    case STORE_REAL:
        *(double *)field = value->number;
        break;
    case STORE_SIZE:
        *(size_t *)field = (size_t)value->number;
        break;
    case STORE_FLAG:
        *(bool *)field = value->number != 0;
        break;
    case STORE_WORD:
        *(int *)field = value->word;
        break;
    case STORE_TEXT:
        *(const char **)field = value->text;
        break;
    case STORE_VALUE:
        *(param_value *)field = *value;
        break;
    case STORE_NOTHING:
    case STORE_GROUP:
        break;
    }
}

static status refuse_key(ctx *cx, const param_list *list, const char *key) {
    suggestion nearest = {.typed = key};
    BUFFER(known, cx);
    for (size_t i = 0; i < list->count; i++) {
        suggestion_offer(&nearest, list->rows[i].spec->name);
        if (!list->rows[i].spec->inert)
            buffer_format(&known, "%s%s", known.size ? ", " : "", list->rows[i].spec->name);
    }
    if (nearest.nearest)
        return fail_at(cx, key, "\"%.80s\" is not known here.%s", key, suggestion_hint(&nearest));
    return fail_at(cx, key, "\"%.80s\" is not known here. The choices are: %s.", key,
                   known.size ? buffer_string(&known) : "none");
}

/* Puts each member of `given` beside its row. */
static status match_keys(ctx *cx, const param_list *list, const cJSON *given, const cJSON **members) {
    if (given && !cJSON_IsNull(given) && !cJSON_IsObject(given))
        return fail_at(cx, "", "Expected a JSON object of names and values.");
    const cJSON *member;
    cJSON_ArrayForEach(member, given) {
        size_t row = find_row(list, member->string);
        if (row == list->count)
            return refuse_key(cx, list, member->string);
        if (members[row])
            return fail_at(cx, member->string, "\"%s\" is given twice; keep one.",
                           list->rows[row].spec->name);
        members[row] = member;
    }
    return OK;
}

status params_parse(ctx *cx, const param_spec *table, const cJSON *given, arena *keep, void *out) {
    param_list list;
    params_flatten(table, &list);
    const cJSON *members[MAX_PARAMS] = {0};
    TRY(match_keys(cx, &list, given, members));
    for (size_t i = 0; i < list.count; i++) {
        const param_spec *spec = list.rows[i].spec;
        param_value value = spec->fallback;
        value.form = MAX(value.form, FORM_NULL);
        if (members[i])
            TRY(check_value(cx, spec, members[i], &value));
        if (spec->required && (!members[i] || value.form == FORM_NULL))
            return fail_at(cx, spec->name, "\"%s\" is required. %s", spec->name, spec->doc);
        if (spec->parse)
            TRY(under_field(cx, spec->name,
                            spec->parse(cx, &value, keep, (char *)out + list.rows[i].offset)));
        else if (spec->storage != STORE_NOTHING)
            store(spec, &value, (char *)out + list.rows[i].offset);
    }
    return OK;
}

status params_respell(ctx *cx, const param_spec *table, cJSON *given) {
    for (cJSON *member = cJSON_IsObject(given) ? given->child : NULL; member; member = member->next) {
        const param_spec *spec = params_find(table, member->string);
        if (spec && spec->members)
            TRY(params_respell(cx, spec->members, member));
        if (!spec || text_equal(spec->name, member->string))
            continue;
        size_t size = strlen(spec->name) + 1;
        char *key = cJSON_malloc(size);
        if (!key)
            return fail_out_of_memory(cx, size);
        cJSON_free(member->string);
        member->string = memcpy(key, spec->name, size);
    }
    return OK;
}

static cJSON *value_to_json(const param_spec *spec, const param_value *value) {
    if (value->form == FORM_WORD)
        return cJSON_CreateString(spec->words[value->word]);
    if (value->json && spec->storage != STORE_SIZE)
        return cJSON_Duplicate(value->json, true);
    if (value->form == FORM_FLAG)
        return cJSON_CreateBool(value->number != 0);
    if (value->form & (FORM_WHOLE | FORM_REAL))
        return cJSON_CreateNumber(value->number);
    return value->text ? cJSON_CreateString(value->text) : cJSON_CreateNull();
}

cJSON *param_default(const param_spec *spec) {
    return value_to_json(spec, &spec->fallback);
}

cJSON *params_in_effect(const param_spec *table, const cJSON *given) {
    param_list list;
    params_flatten(table, &list);
    cJSON *effective = cJSON_CreateObject();
    for (size_t i = 0; i < list.count; i++)
        if (!list.rows[i].spec->inert)
            json_add(effective, list.rows[i].spec->name, param_default(list.rows[i].spec));
    const cJSON *member;
    cJSON_ArrayForEach(member, given) {
        const param_spec *spec = params_find(table, member->string);
        param_value value = classify(spec, spec->forms, member);
        if (!spec->inert)
            json_set(effective, spec->name, value_to_json(spec, &value));
    }
    return effective;
}

cJSON *param_from_text(const param_spec *spec, const char *text) {
    unsigned forms = spec ? spec->forms : FORM_TEXT;
    double number;
    if ((forms & (FORM_WHOLE | FORM_REAL)) && number_read(span_of(text), &number))
        return cJSON_CreateNumber(number);
    if (forms & FORM_FLAG) {
        if (!*text || text_same_name(text, "true") || text_equal(text, "1"))
            return cJSON_CreateTrue();
        if (text_same_name(text, "false") || text_equal(text, "0"))
            return cJSON_CreateFalse();
    }
    return cJSON_CreateString(text);
}
