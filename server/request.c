#include "server/request.h"

#include <stdlib.h>

#include "api/routes.h"
#include "core/base/clock.h"
#include "core/base/log.h"

/* A client that is still sending cannot read a refusal, so this much of its body is let through first. */
static const size_t MOST_DISCARDED = 256 * MIB;

static const char *find_header(const exchange *ex, const char *name) {
    return MHD_lookup_connection_value(((const request *)ex)->connection, MHD_HEADER_KIND, name);
}

static void resume(exchange *ex) {
    MHD_resume_connection(((request *)ex)->connection);
}

static request *create_request(http_server *server, struct MHD_Connection *connection, const char *method,
                               const char *path) {
    request *r = calloc(1, sizeof *r);
    if (!r)
        return NULL;
    engine *core = server->options.service->engine;
    exchange_start(&r->exchange, server->options.service);
    r->exchange.method = method;
    r->exchange.header = find_header;
    r->exchange.finished = resume;
    r->server = server;
    r->connection = connection;
    r->path = path;
    r->started = clock_seconds();
    r->body = spool_make(&core->budget, core->options.folder);
    atomic_fetch_add(&server->requests, 1);
    return r;
}

static status admit(request *r, size_t *announced) {
    exchange *ex = &r->exchange;
    const http_options *options = &r->server->options;
    TRY(request_read_head(r, announced));
    if (atomic_load(&r->server->connections) > options->max_connections) {
        reply_header(ex, "Connection", "close");
        return fail(&ex->cx, E_BUSY, "More than %zu connections are open. Try again shortly.",
                    options->max_connections);
    }
    TRY(access_check(options->access, ex));
    TRY(api_route(ex));
    if (*announced > api_body_limit(ex))
        return api_refuse_body(ex);
    return *announced ? spool_expect(&ex->cx, &r->body, *announced) : OK;
}

static enum MHD_Result refuse(request *r) {
    reply_failure(&r->exchange, r->refusal);
    return request_respond(r);
}

/* A reply to the head closes the connection, so that is kept for bodies not worth receiving. */
static enum MHD_Result on_head(request *r) {
    size_t announced = 0;
    r->refusal = admit(r, &announced);
    bool at_once = r->refusal == E_MALFORMED || announced > MOST_DISCARDED;
    return r->refusal != OK && (at_once || find_header(&r->exchange, "Expect")) ? refuse(r) : MHD_YES;
}

static enum MHD_Result on_piece(request *r, span piece) {
    exchange *ex = &r->exchange;
    if (r->refusal == OK)
        r->refusal = r->body.size + piece.size > api_body_limit(ex) ? api_refuse_body(ex)
                                                                    : spool_add(&ex->cx, &r->body, piece);
    if (r->refusal == OK)
        return MHD_YES;
    spool_free(&r->body);
    return (r->discarded += piece.size) <= MOST_DISCARDED ? MHD_YES : MHD_NO;
}

static enum MHD_Result on_body_end(request *r) {
    exchange *ex = &r->exchange;
    if (r->refusal != OK || (r->refusal = spool_contents(&ex->cx, &r->body, &ex->body)) != OK)
        return refuse(r);
    if (api_answer_now(ex))
        return request_respond(r);
    atomic_fetch_add(&r->server->suspended, 1);
    r->suspended = true;
    if (atomic_load(&r->server->closing))
        return MHD_NO;
    MHD_suspend_connection(r->connection);
    api_answer_later(ex);
    return MHD_YES;
}

static void end_suspension(request *r) {
    if (r->suspended)
        atomic_fetch_sub(&r->server->suspended, 1);
    r->suspended = false;
}

enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *piece,
                                size_t *piece_size, void **state) {
    request *r = *state;
    if (!r)
        return (*state = create_request(server, connection, method, path)) ? on_head(*state) : MHD_NO;
    if (*piece_size) {
        span taken = {piece, *piece_size};
        *piece_size = 0;
        return on_piece(r, taken);
    }
    if (!r->suspended)
        return on_body_end(r);
    end_suspension(r);
    return request_respond(r);
}

static void log_request(const request *r) {
    const exchange *ex = &r->exchange;
    if (!r->answered) {
        log_line(LOG_INFO, "%.16s %.200s was abandoned by its client.", ex->method, r->path);
        return;
    }
    bool changes = ex->route && ex->route->scope == SCOPE_WRITE;
    log_level level = ex->code == 500 || ex->code == 507 ? LOG_ERROR
                      : ex->code >= 400 || changes       ? LOG_INFO
                                                         : LOG_DEBUG;
    if (log_enabled(level))
        log_line(level, "%.16s %.200s %u %.1f ms%s%s", ex->method, r->path, ex->code,
                 1e3 * (clock_seconds() - r->started), level == LOG_ERROR ? ": " : "",
                 level == LOG_ERROR ? ex->cx.error.message : "");
}

void request_end(void *server, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason) {
    request *r = *state;
    if (!r)
        return;
    *state = NULL;
    log_request(r);
    end_suspension(r);
    exchange_end(&r->exchange);
    spool_free(&r->body);
    atomic_fetch_sub(&r->server->requests, 1);
    free(r);
}
