/* GET /openapi.json */
#include "api/openapi/openapi.h"

#include <stdlib.h>

#include "api/idempotency.h"
#include "api/openapi/param_schemas.h"
#include "api/openapi/shapes.h"
#include "api/version.h"

static cJSON *add_object(cJSON *parent, const char *key) {
    cJSON *existing = json_get(parent, key);
    return existing ? existing : json_add(parent, key, cJSON_CreateObject());
}

static void add_parameter(cJSON *list, const char *place, const param_spec *spec) {
    cJSON *parameter = json_append(list, cJSON_CreateObject());
    json_set_text(parameter, "name", spec->name);
    json_set_text(parameter, "in", place);
    json_set_flag(parameter, "required", spec->required);
    if (spec->doc)
        json_set_text(parameter, "description", spec->doc);
    param_spec as_text = *spec; /* a URL has no null, and the description is already given */
    as_text.forms &= ~FORM_NULL;
    as_text.doc = NULL;
    json_set(parameter, "schema", param_schema(&as_text));
}

static cJSON *describe_parameters(const route *r) {
    static const param_spec key = {
        .name = "Idempotency-Key",
        .doc = "A repeat with the same key changes nothing, and gets the first answer.",
        .forms = FORM_TEXT};
    cJSON *list = cJSON_CreateArray();
    for (const char *open = r->path; (open = strchr(open, '{')); open++) {
        char name[32];
        text_format(name, sizeof name, "%.*s", (int)strcspn(open + 1, "}"), open + 1);
        const char *doc = text_equal(name, "ref") ? "NAME, NAME@3 or NAME@latest." : NULL;
        add_parameter(list, "path", &(param_spec){name, doc, .forms = FORM_TEXT, .required = true});
    }
    param_list query;
    params_flatten(r->endpoint->query, &query);
    for (size_t i = 0; i < query.count; i++)
        add_parameter(list, "query", query.rows[i].spec);
    if (route_takes_key(r))
        add_parameter(list, "header", &key);
    return list;
}

/* In a named schema, code generators take a member that has a default to be always there, as in a reply. So a
 * request's schema is written out in place. */
static void spell_out(cJSON *media, const cJSON *schemas) {
    const char *reference = json_text(json_get(media, "schema"), "$ref");
    if (reference)
        json_set(media, "schema", cJSON_Duplicate(json_get(schemas, strrchr(reference, '/') + 1), true));
}

static void describe_body(const route *r, const shapes *known, cJSON *operation) {
    const endpoint *e = r->endpoint;
    cJSON *content = cJSON_Duplicate(json_get(known->requests, r->name), true);
    if (!content && !e->body_params)
        return;
    cJSON *body = add_object(operation, "requestBody");
    json_set_flag(body, "required", e->body == BODY_DOCUMENT);
    content = content ? json_set(body, "content", content) : add_object(body, "content");
    spell_out(json_get(content, JSON_TYPE), known->schemas);
    if (e->body_params && !json_get(content, JSON_TYPE))
        json_set(add_object(content, JSON_TYPE), "schema", params_schema(e->body_params));
}

/* A generated client's result is the union of a reply's media types, so beside text it would have none of the
 * JSON's members. The types that a request has to ask for are therefore listed apart. */
static void describe_content(const cJSON *content, cJSON *response) {
    const cJSON *media;
    cJSON_ArrayForEach(media, content) {
        bool is_other = json_get(content, JSON_TYPE) && !text_equal(media->string, JSON_TYPE);
        json_set(add_object(response, is_other ? "x-other-content" : "content"), media->string,
                 cJSON_Duplicate(media, true));
    }
}

static cJSON *add_response(cJSON *responses, unsigned code, const char *description, const cJSON *content) {
    cJSON *response = add_object(responses, NUMBER_TEXT(code));
    json_set_text(response, "description", description);
    describe_content(content, response);
    return response;
}

static void add_header(cJSON *response, const char *name, const char *description) {
    cJSON *header = add_object(add_object(response, "headers"), name);
    json_set_text(header, "description", description);
    json_set_text(add_object(header, "schema"), "type", "string");
}

static void describe_responses(const route *r, const shapes *known, cJSON *responses) {
    const cJSON *content = json_get(known->replies, r->name);
    unsigned code = r->endpoint->code ? r->endpoint->code : 200;
    if (content && code == 202) {
        add_response(responses, 200, "The job succeeded while the request waited.", content);
        add_header(add_response(responses, code, "The job is accepted.", content), "Location",
                   "The job's path.");
    } else if (content) {
        cJSON *response = add_response(responses, code, "Success.", content);
        if (text_equal(r->name, "predict") || strstr(r->path, "/infer"))
            add_header(response, "X-Fitd-Model", "The version that answered, as NAME@VERSION.");
    }
    if (code == 202 || text_equal(r->name, "job_result")) {
        cJSON *failed =
            add_response(responses, 422, "A refusal, or a job that failed or was cancelled.", NULL);
        json_set(add_object(add_object(failed, "content"), JSON_TYPE), "schema",
                 shape_reference("ErrorOrJob"));
    }
    json_set_text(add_object(responses, "default"), "$ref", "#/components/responses/Error");
}

static void describe_route(const route *r, const shapes *known, cJSON *paths) {
    char method[16] = "";
    for (size_t i = 0; r->method[i]; i++)
        method[i] = (char)(r->method[i] | ' ');
    cJSON *operation = add_object(add_object(paths, r->path), method);
    json_set_text(operation, "operationId", r->name);
    json_set_text(operation, "summary", r->endpoint->summary);
    cJSON *security = json_set(operation, "security", cJSON_CreateArray());
    if (r->scope != SCOPE_NONE)
        json_set(json_append(security, cJSON_CreateObject()), "token",
                 cJSON_CreateStringArray(&scope_names[r->scope], 1));
    json_set(operation, "parameters", describe_parameters(r));
    describe_body(r, known, operation);
    describe_responses(r, known, add_object(operation, "responses"));
}

static void describe_common_parts(cJSON *components) {
    cJSON *token = add_object(add_object(components, "securitySchemes"), "token");
    json_set_text(token, "type", "http");
    json_set_text(token, "scheme", "bearer");
    json_set_text(
        token, "description",
        "Needed once the daemon has any token. Each of predict, read and write includes those before it.");
    cJSON *error = add_object(add_object(components, "responses"), "Error");
    json_set_text(error, "description", "A refusal or a failure.");
    json_set(add_object(add_object(error, "content"), JSON_TYPE), "schema", shape_reference("Error"));
}

status openapi_build(ctx *cx, cJSON **out) {
    JSON_OWNED *document = cJSON_CreateObject();
    JSON_OWNED *bodies = cJSON_CreateObject();
    json_set_text(document, "openapi", "3.1.0");
    cJSON *info = add_object(document, "info");
    json_set_text(info, "title", "fitd");
    json_set_text(info, "version", fitd_version);
    json_set_text(info, "description", "Trains and serves classical machine learning models.");
    cJSON *paths = add_object(document, "paths"), *components = add_object(document, "components");
    shapes known = {add_object(components, "schemas"), add_object(bodies, "requests"),
                    add_object(bodies, "replies")};
    describe_common_parts(components);
    add_registered_schemas(known.schemas);
    TRY(shapes_read(cx, &known));
    for (const route *r = routes; r < routes + route_count; r++)
        describe_route(r, &known, paths);
    *out = json_move(&document);
    return OK;
}

/* It needs no token, so it is made only once. It never changes, and lasts as long as the process. */
static _Atomic(const char *) document_text;

static status make_text(ctx *cx) {
    JSON_OWNED *document = NULL;
    BUFFER(text, cx);
    TRY(openapi_build(cx, &document));
    TRY(json_write_whole(cx, document, &text));
    char *copy = strdup(buffer_string(&text));
    if (!copy)
        return fail_out_of_memory(cx, text.size);
    if (!atomic_compare_exchange_strong(&document_text, &(const char *){NULL}, copy))
        free(copy);
    return OK;
}

static bool is_made(exchange *ex) {
    return atomic_load(&document_text);
}

static status openapi(exchange *ex) {
    TRY(is_made(ex) ? OK : make_text(&ex->cx));
    buffer_text(&ex->reply, atomic_load(&document_text));
    return OK;
}

const endpoint openapi_endpoint = {
    .summary = "This API as an OpenAPI document.", .handle = openapi, .is_quick = is_made};
