/* Reads api/openapi/shapes.txt, which begins by explaining its notation. */
#include "api/openapi/shapes.h"

#include <ctype.h>

#include "core/base/embedded.h"

extern const embedded_file embedded_shapes[];

enum { WORD_SIZE = 64, DESCRIPTION_SIZE = 320 };

/* After a mistake, `at` stays at the end of the text, so every loop ends. */
typedef struct {
    const char *at, *mistake;
    const cJSON *schemas;
} reader;

static void give_up(reader *r) {
    r->mistake = r->mistake ? r->mistake : r->at;
    r->at += strlen(r->at);
}

static char peek(reader *r) {
    while (isspace((unsigned char)*r->at) || *r->at == '#')
        r->at += *r->at == '#' ? strcspn(r->at, "\n") : 1;
    return *r->at;
}

static bool accept(reader *r, const char *sign) {
    bool found = peek(r) && strncmp(r->at, sign, strlen(sign)) == 0;
    r->at += found ? strlen(sign) : 0;
    return found;
}

static void expect(reader *r, const char *sign) {
    if (!accept(r, sign))
        give_up(r);
}

static const char *read_word(reader *r, char out[static WORD_SIZE]) {
    size_t size = 0;
    for (peek(r); isalnum((unsigned char)r->at[size]) || r->at[size] == '_';)
        size++;
    text_format(out, WORD_SIZE, "%.*s", (int)size, r->at);
    r->at += size;
    if (size == 0)
        give_up(r);
    return out;
}

/* The rest of a quotation, whose opening `mark` has been read. */
static const char *read_quoted(reader *r, const char *mark, char out[static DESCRIPTION_SIZE]) {
    size_t size = strcspn(r->at, mark);
    text_format(out, DESCRIPTION_SIZE, "%.*s", (int)size, r->at);
    r->at += size;
    expect(r, mark);
    return out;
}

static cJSON *object_with(const char *key, cJSON *value) {
    cJSON *object = cJSON_CreateObject();
    json_add(object, key, value);
    return object;
}

static cJSON *of_type(const char *type) {
    return object_with("type", cJSON_CreateString(type));
}

cJSON *shape_reference(const char *name) {
    char target[2 * WORD_SIZE];
    text_format(target, sizeof target, "#/components/schemas/%s", name);
    return object_with("$ref", cJSON_CreateString(target));
}

static cJSON *read_shape(reader *);

static const cJSON *defined_as(reader *r, const char *name) {
    const cJSON *schema = json_get(r->schemas, name);
    if (!schema)
        give_up(r);
    return schema;
}

static void read_member(reader *r, cJSON *object) {
    char name[WORD_SIZE];
    if (accept(r, "...")) {
        const cJSON *base = defined_as(r, read_word(r, name));
        for (const char *const *key = (const char *[]){"properties", "required", NULL}; *key; key++)
            json_merge(json_get(object, *key), cJSON_Duplicate(json_get(base, *key), true));
    } else if (accept(r, "*:")) {
        json_set(object, "additionalProperties", read_shape(r));
    } else {
        read_word(r, name);
        /* A member may follow ...Name to narrow one of that shape's. */
        if (!accept(r, "?") && !json_get(json_get(object, "properties"), name))
            json_append(json_get(object, "required"), cJSON_CreateString(name));
        expect(r, ":");
        json_set(json_get(object, "properties"), name, read_shape(r));
    }
}

static cJSON *read_object(reader *r) {
    cJSON *object = of_type("object");
    json_add(object, "properties", cJSON_CreateObject());
    json_add(object, "required", cJSON_CreateArray());
    do
        read_member(r, object);
    while (accept(r, ","));
    expect(r, "}");
    return object;
}

static cJSON *read_choice(reader *r) {
    char text[DESCRIPTION_SIZE];
    if (accept(r, "{"))
        return read_object(r);
    if (accept(r, "[")) {
        cJSON *list = of_type("array");
        json_add(list, "items", read_shape(r));
        expect(r, "]");
        return list;
    }
    if (accept(r, "'"))
        return object_with("const", cJSON_CreateString(read_quoted(r, "'", text)));
    if (text_equal(read_word(r, text), "any"))
        return cJSON_CreateObject();
    if (isupper((unsigned char)text[0]) && defined_as(r, text))
        return shape_reference(text);
    cJSON *shape = of_type(text);
    if (text_equal(text, "object"))
        json_set_flag(shape, "additionalProperties", true); /* else code generators allow no members */
    return shape;
}

/* The values of `key`, if that is all that each choice has; else NULL. */
static cJSON *gather(const cJSON *choices, const char *key) {
    JSON_OWNED *values = cJSON_CreateArray();
    const cJSON *choice;
    cJSON_ArrayForEach(choice, choices) {
        if (!json_get(choice, key) || choice->child->next)
            return NULL;
        json_append(values, cJSON_Duplicate(choice->child, true));
    }
    return json_move(&values);
}

/* Code generators make far better types of an enum or a list of types than of "anyOf". */
static cJSON *any_of(cJSON **choices) {
    if (cJSON_GetArraySize(*choices) == 1)
        return cJSON_DetachItemFromArray(*choices, 0);
    cJSON *values = gather(*choices, "const");
    if (values) {
        cJSON *words = of_type("string");
        json_add(words, "enum", values);
        return words;
    }
    values = gather(*choices, "type");
    return values ? object_with("type", values) : object_with("anyOf", json_move(choices));
}

static cJSON *read_shape(reader *r) {
    JSON_OWNED *choices = cJSON_CreateArray();
    do
        json_append(choices, read_choice(r));
    while (accept(r, "|"));
    if (accept(r, "?"))
        json_append(choices, of_type("null"));
    cJSON *shape = any_of(&choices);
    if (accept(r, "\""))
        json_set_text(shape, "description", read_quoted(r, "\"", (char[DESCRIPTION_SIZE]){0}));
    return shape;
}

static cJSON *read_content(reader *r) {
    cJSON *content = cJSON_CreateObject();
    if (accept(r, "nothing"))
        return content;
    do {
        char type[DESCRIPTION_SIZE];
        if (!accept(r, "("))
            json_set(content, "application/json", object_with("schema", read_shape(r)));
        else if (span_starts(span_of(read_quoted(r, ")", type)), "text/"))
            json_set(content, type, object_with("schema", of_type("string")));
        else
            json_set(content, type, cJSON_CreateObject());
    } while (accept(r, "+"));
    return content;
}

status shapes_read(ctx *cx, const shapes *into) {
    reader r = {.at = embedded_shapes[0].contents.data, .schemas = into->schemas};
    while (peek(&r)) {
        char name[WORD_SIZE];
        read_word(&r, name);
        if (accept(&r, "="))
            json_set(into->schemas, name, read_shape(&r));
        else if (accept(&r, "<-"))
            json_set(into->requests, name, read_content(&r));
        else if (accept(&r, "->"))
            json_set(into->replies, name, read_content(&r));
        else
            give_up(&r);
    }
    return r.mistake
               ? fail(cx, E_INTERNAL, "api/openapi/shapes.txt has a mistake just before: %.60s", r.mistake)
               : OK;
}
