#include "api/routes.h"

#include "api/idempotency.h"
#include "api/inflate.h"
#include "core/base/clock.h"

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
    return r->scope != SCOPE_WRITE || engine_is_writer(exchange_engine(ex));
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

static status explain(exchange *ex, status result) {
    ctx *cx = &ex->cx;
    if (json_check_whole(cx) != OK)
        result = E_MEMORY;
    if (ex->changed)
        return fail(cx, result, "The change was made (%s), but the reply failed. %s", ex->changed,
                    cx->error.message);
    if (result == E_MEMORY && jobs_crowd_out(&exchange_engine(ex)->jobs, &cx->error))
        return fail(cx, E_BUSY, "Jobs are running, so try again when they have ended. %s", cx->error.message);
    return result;
}

static void run(exchange *ex, handler handle) {
    status result = json_check_whole(&ex->cx);
    if (result == OK && (result = handle(ex)) == OK)
        result = json_check_whole(&ex->cx);
    /* So that a shell prompt after curl starts on a line of its own. */
    if (result == OK && ex->reply.size && text_equal(ex->content_type, JSON_TYPE))
        buffer_char(&ex->reply, '\n');
    if (result == OK)
        result = buffer_status(&ex->cx, &ex->reply);
    if (result != OK)
        reply_failure(ex, explain(ex, result));
}

bool always_quick(exchange *ex) {
    return true;
}

bool api_answer_now(exchange *ex) {
    const endpoint *e = ex->route->endpoint;
    if (!e->is_quick || body_is_compressed(ex) || !e->is_quick(ex))
        return false;
    run(ex, e->handle);
    return true;
}

static void submit(exchange *ex, bool is_brief, void (*work)(void *)) {
    ex->work = (pool_work){.run = work, .argument = ex};
    pool_submit(is_brief ? exchange_engine(ex)->desk : exchange_engine(ex)->lane, &ex->work);
}

static void finish(void *argument) {
    exchange *ex = argument;
    if (ex->after_wait)
        run(ex, ex->after_wait);
    ex->cx.pool = NULL;
    ex->cx.control = NULL;
    ex->finished(ex);
}

static void wake(void *ex) {
    submit(ex, true, finish);
}

static status inflate_and_handle(exchange *ex) {
    TRY(body_inflate(ex));
    return claim_handle(ex);
}

static void begin(void *argument) {
    exchange *ex = argument;
    ex->cx.pool = exchange_engine(ex)->lane;
    ex->cx.control = &ex->control;
    if (!claim_acquire(ex))
        return; /* it begins again when the request that it repeats has been handled */
    run(ex, inflate_and_handle);
    claim_release(ex);
    ex->waiter.wake = wake;
    ex->waiter.argument = ex;
    if (!ex->after_wait || ex->waiter.deadline <= clock_seconds() ||
        !jobs_wait(&exchange_engine(ex)->jobs, &ex->waiter))
        finish(ex);
}

void api_answer_later(exchange *ex) {
    submit(ex, ex->is_brief || (ex->route->endpoint->is_brief && !ex->body.size), begin);
}
