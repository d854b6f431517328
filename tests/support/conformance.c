#include "tests/support/conformance.h"

#include <math.h>

#include "api/openapi/openapi.h"

static const char JSON_TYPE[] = "application/json";

const cJSON *openapi_document(void) {
    static cJSON *document; /* each test has a process of its own */
    if (!document) {
        MUST(openapi_build(test_cx, &document));
        MUST(json_keep(test_cx, test_memory, document));
    }
    return document;
}

static const cJSON *follow(const cJSON *reference) {
    const cJSON *target = openapi_document();
    span part;
    for (span rest = span_of(reference->valuestring + 2); span_split(&rest, '/', &part);) {
        char key[96];
        text_format(key, sizeof key, "%.*s", (int)part.size, part.data);
        target = json_get(target, key);
    }
    if (!target)
        ck_abort_msg("Nothing is at %s", reference->valuestring);
    return target;
}

static bool has_type(const cJSON *value, const cJSON *type) {
    for (const cJSON *choice = type->child; choice; choice = choice->next)
        if (has_type(value, choice))
            return true;
    if (cJSON_IsNumber(value) && text_equal(type->valuestring, "integer"))
        return value->valuedouble == floor(value->valuedouble);
    return text_equal(type->valuestring, cJSON_IsNumber(value)   ? "number"
                                         : cJSON_IsString(value) ? "string"
                                         : cJSON_IsBool(value)   ? "boolean"
                                         : cJSON_IsArray(value)  ? "array"
                                         : cJSON_IsObject(value) ? "object"
                                                                 : "null");
}

static const char *members_fault(const cJSON *schema, const cJSON *value) {
    const cJSON *item, *properties = json_get(schema, "properties"),
                       *others = json_get(schema, "additionalProperties");
    cJSON_ArrayForEach(item, json_get(schema, "required"))
        if (!json_get(value, item->valuestring))
            return format(".%s is absent", item->valuestring);
    cJSON_ArrayForEach(item, value) {
        const cJSON *own = json_get(properties, item->string);
        if (!own && !others && properties && json_get(schema, "type"))
            return format(".%s is not described", item->string);
        const char *fault = schema_fault(own ? own : others, item);
        if (fault)
            return format(".%s%s", item->string, fault);
    }
    return NULL;
}

static const char *items_fault(const cJSON *schema, const cJSON *list) {
    const char *fault = NULL;
    for (const cJSON *item = list->child; schema && item && !fault; item = item->next)
        fault = schema_fault(schema, item);
    return fault ? format("[]%s", fault) : NULL;
}

static const char *choices_fault(const cJSON *choices, const cJSON *value) {
    const char *faults = " fits no choice:";
    for (const cJSON *choice = choices->child; choice; choice = choice->next) {
        const char *fault = schema_fault(choice, value);
        if (!fault)
            return NULL;
        faults = format("%s (%s)", faults, fault);
    }
    return faults;
}

static bool is_listed(const cJSON *list, const cJSON *value) {
    const cJSON *item = list->child;
    while (item && !cJSON_Compare(item, value, true))
        item = item->next;
    return item;
}

static bool breaks(const char *keyword, const cJSON *rule, const cJSON *value) {
    double number = cJSON_GetNumberValue(value); /* NaN, which breaks no bound, for other types */
    return (text_equal(keyword, "type") && !has_type(value, rule)) ||
           (text_equal(keyword, "const") && !cJSON_Compare(rule, value, true)) ||
           (text_equal(keyword, "enum") && !is_listed(rule, value)) ||
           (text_equal(keyword, "minimum") && number < rule->valuedouble) ||
           (text_equal(keyword, "maximum") && number > rule->valuedouble) ||
           (text_equal(keyword, "exclusiveMinimum") && number <= rule->valuedouble) ||
           (text_equal(keyword, "exclusiveMaximum") && number >= rule->valuedouble);
}

static const char *rule_fault(const cJSON *schema, const cJSON *rule, const cJSON *value) {
    const char *keyword = rule->string, *fault = NULL;
    if (text_equal(keyword, "$ref"))
        return schema_fault(follow(rule), value);
    if (text_equal(keyword, "anyOf") || text_equal(keyword, "oneOf"))
        return choices_fault(rule, value);
    if (text_equal(keyword, "if"))
        return schema_fault(rule, value) ? NULL : schema_fault(json_get(schema, "then"), value);
    for (const cJSON *part = rule->child; text_equal(keyword, "allOf") && part && !fault; part = part->next)
        fault = schema_fault(part, value);
    return breaks(keyword, rule, value) ? " has the wrong type or value" : fault;
}

const char *schema_fault(const cJSON *schema, const cJSON *value) {
    if (!schema || !cJSON_IsObject(schema))
        return cJSON_IsFalse(schema) ? " is not allowed" : NULL;
    const char *fault = NULL;
    for (const cJSON *rule = schema->child; rule && !fault; rule = rule->next)
        fault = rule_fault(schema, rule, value);
    if (fault)
        return fault;
    return cJSON_IsObject(value) ? members_fault(schema, value)
                                 : items_fault(json_get(schema, "items"), value);
}

static bool path_matches(const char *pattern, const char *path) {
    for (; *pattern; pattern++) {
        if (*pattern == '{') {
            pattern = strchr(pattern, '}');
            path += strcspn(path, "/?");
        } else if (*pattern != *path++) {
            return false;
        }
    }
    path += *path == '/';
    return *path == '\0' || *path == '?';
}

static const cJSON *find_responses(const char *method, const char *path) {
    const cJSON *item;
    cJSON_ArrayForEach(item, json_get(openapi_document(), "paths"))
        if (path_matches(item->string, path) && cJSON_GetObjectItem(item, method)) /* in any case */
            return json_get(cJSON_GetObjectItem(item, method), "responses");
    return NULL;
}

void check_against_openapi(const char *method, const char *path, response r) {
    const cJSON *responses = find_responses(method, path);
    /* A route with no shape fails a test of its own. */
    if (r.body.size == 0 || (r.code < 400 && cJSON_GetArraySize(responses) < 2))
        return;
    const cJSON *described = json_get(responses, format("%ld", r.code));
    if (!described && r.code >= 400)
        described = at(openapi_document(), "components.responses.Error");
    const char *sent_as = header_of(r, "Content-Type"),
               *type = format("%.*s", (int)strcspn(sent_as, ";"), sent_as);
    const cJSON *content = json_get(json_get(described, "content"), type);
    content = content ? content : json_get(json_get(described, "x-other-content"), type);
    ck_assert_msg(content, "%s %.200s gave %ld with %s, which api/openapi/shapes.txt does not list", method,
                  path, r.code, type);
    if (!text_equal(type, JSON_TYPE))
        return;
    JSON_OWNED *reply = NULL;
    ck_assert_msg(json_parse(test_cx, r.body, &reply) == OK, "%s %.200s: %s", method, path,
                  test_cx->error.message);
    const char *fault = schema_fault(json_get(content, "schema"), reply);
    ck_assert_msg(!fault, "%s %.200s departs from api/openapi/shapes.txt: reply%.1500s in %.1500s", method,
                  path, fault, r.body.data);
}
