#include "api/routes.h"

static const size_t MAX_DOCUMENT = 4 * MIB;

const route routes[] = {
#define ROUTE(method, path, scope, name) {#method, path, SCOPE_##scope, &name##_endpoint, #name},
#include "api/routes.def"
#undef ROUTE
};

const size_t route_count = COUNT_OF(routes);

static bool match_path(exchange *ex, const char *pattern) {
    size_t arguments = 0;
    for (size_t i = 0; i < ex->segment_count; i++) {
        const char *segment = ex->segments[i];
        if (*pattern++ != '/')
            return false;
        if (*pattern == '{') {
            ex->arguments[arguments++] = segment;
            pattern = strchr(pattern, '}') + 1;
            continue;
        }
        while (*segment && *segment != '/' && *segment == *pattern) {
            segment++;
            pattern++;
        }
        if (*segment)
            return false;
    }
    return *pattern == '\0';
}

static bool is_offered(const exchange *ex, const route *r) {
    return !scope_is_for_writer(r->scope) || engine_is_writer(exchange_engine(ex));
}

/* Sets the Allow header, or fails if no route has the path. */
static status list_methods(exchange *ex, const char **allowed) {
    BUFFER(methods, &ex->cx);
    bool exists = false;
    for (const route *r = routes; r < routes + route_count; r++) {
        if (!match_path(ex, r->path))
            continue;
        exists = true;
        if (is_offered(ex, r) && !strstr(buffer_string(&methods), r->method))
            buffer_format(&methods, "%s, %s", r->method, text_equal(r->method, "GET") ? "HEAD, " : "");
    }
    TRY(buffer_status(&ex->cx, &methods));
    if (!exists)
        return fail(&ex->cx, E_NOT_FOUND, "There is no such route. GET /openapi.json lists them.");
    TRY(arena_format(&ex->cx, &ex->memory, allowed, "%sOPTIONS", buffer_string(&methods)));
    reply_header(ex, "Allow", *allowed);
    return OK;
}

static status refuse_method(exchange *ex) {
    const char *allowed;
    TRY(list_methods(ex, &allowed));
    return fail(&ex->cx, E_NOT_ALLOWED, "This route takes %s, not %.16s.", allowed, ex->method);
}

/* A browser's preflight passes for any path, so that the page can then read the real request's 404. */
static status answer_options(exchange *ex) {
    ex->code = 204;
    status listed = list_methods(ex, &(const char *){0});
    return ex->header(ex, "Access-Control-Request-Method") ? OK : listed;
}

/* Answers OPTIONS on every path. It is not in the table. */
static const route options_route = {"OPTIONS", "*", SCOPE_NONE,
                                    &(const endpoint){.handle = answer_options, .is_quick = always_quick}};

static status parse_query(exchange *ex) {
    const endpoint *e = ex->route->endpoint;
    cJSON *typed = NULL;
    if (ex->query_text)
        TRY(json_keep(&ex->cx, &ex->memory, typed = cJSON_CreateObject()));
    const cJSON *item;
    cJSON_ArrayForEach(item, ex->query_text)
        json_add(typed, item->string,
                 param_from_text(params_find(e->query, item->string), item->valuestring));
    TRY(json_check_whole(&ex->cx)); /* or a lost node would look like a missing option */
    void *query = TRY_NEW(&ex->cx, &ex->memory, char, e->query_size);
    ex->query = query;
    return params_parse(&ex->cx, e->query, typed, &ex->memory, query);
}

status api_route(exchange *ex) {
    const char *method = text_equal(ex->method, "HEAD") ? "GET" : ex->method;
    for (const route *r = routes; !ex->route && r < routes + route_count; r++)
        if (r->method[0] == method[0] && match_path(ex, r->path) && text_equal(r->method, method))
            ex->route = r;
    if (!ex->route && text_equal(method, "OPTIONS")) {
        ex->route = &options_route;
        return OK;
    }
    if (!ex->route)
        return refuse_method(ex);
    TRY(exchange_require(ex, ex->route->scope));
    if (!is_offered(ex, ex->route)) {
        TRY(list_methods(ex, &(const char *){0}));
        return fail(&ex->cx, E_NOT_ALLOWED,
                    "This fitd is read-only: it serves models, as a replica or from files. Send changes to "
                    "the writer.");
    }
    ex->code = ex->route->endpoint->code ? ex->route->endpoint->code : 200;
    return parse_query(ex);
}

size_t api_body_limit(const exchange *ex) {
    return ex->route->endpoint->body == BODY_BULK ? ex->service->max_upload : MAX_DOCUMENT;
}

status api_refuse_body(exchange *ex) {
    return fail(&ex->cx, E_TOO_LARGE, "The body is larger than the limit of %zu bytes.%s", api_body_limit(ex),
                ex->route->endpoint->body == BODY_BULK
                    ? " Send less, or start fitd with a larger --max-upload."
                    : " Tables go to POST /v1/datasets.");
}
