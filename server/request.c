#include "server/request.h"

#include <stdlib.h>

#include "api/routes.h"
#include "core/base/clock.h"
#include "server/console.h"

/* A client that is still sending cannot read a refusal, so up to this much of its body is let through
 * first. That earns it no more time. */
static const size_t MOST_DISCARDED = 256 * MIB;

static const char *find_header(const exchange *ex, const char *name) {
    return MHD_lookup_connection_value(((const request *)ex)->connection, MHD_HEADER_KIND, name);
}

static void resume(exchange *ex) {
    request *r = (request *)ex;
    /* Closing a body's file is slow, so it waits for neither the HTTP thread nor the client. Memory goes at
     * once, so that the client's next request can have it. */
    spool spent = spool_make(r->body.memory.budget, r->body.folder);
    if (!ex->continue_reply)
        SWAP(spent, r->body);
    if (!spent.on_disk)
        spool_free(&spent);
    MHD_resume_connection(r->connection);
    spool_free(&spent);
}

static client *client_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

void *request_begin(void *server, const char *target, struct MHD_Connection *connection) {
    client *c = client_of(connection);
    double now = clock_seconds();
    if (c)
        client_set_busy(c, now);
    if (c && !c->surplus)
        client_set_deadline(c, now + ((http_server *)server)->options.patience);
    return NULL;
}

static request *create_request(http_server *server, struct MHD_Connection *connection, const char *method,
                               const char *path) {
    client *c = client_of(connection);
    request *r = c ? calloc(1, sizeof *r) : NULL;
    if (!r)
        return NULL;
    engine *core = server->options.service->engine;
    exchange_start(&r->exchange, server->options.service);
    r->exchange.method = method;
    r->exchange.header = find_header;
    r->exchange.finished = resume;
    r->server = server;
    r->connection = connection;
    r->client = c;
    r->path = path;
    r->started = atomic_load_explicit(&c->busy_since, memory_order_relaxed);
    r->body = spool_make(&core->budget, core->options.folder);
    r->exchange.body_spool = &r->body;
    return r;
}

/* Probes are let through, or a busy daemon would be taken for a dead one and restarted. */
static status check_room(request *r) {
    exchange *ex = &r->exchange;
    if (!r->client->surplus || (ex->route->scope == SCOPE_NONE && ex->route->endpoint->is_quick))
        return OK;
    return fail(&ex->cx, E_BUSY, "More than %zu connections are open. Try again shortly.",
                r->server->options.max_connections);
}

static status admit(request *r, size_t *announced) {
    exchange *ex = &r->exchange;
    access_policy *access = r->server->options.access;
    request_choose_id(r);
    status origin = access_check_origin(access, ex);
    TRY(request_read_head(r, announced));
    TRY(origin);
    TRY(access_identify(access, &r->client->tokens, ex));
    TRY(console_route(ex) ? OK : api_route(ex));
    TRY(check_room(r));
    if (*announced > api_body_limit(ex))
        return api_refuse_body(ex);
    if (ex->route->scope == SCOPE_WRITE && ex->route->endpoint->body == BODY_BULK)
        engine_catch_up(exchange_engine(ex));
    return *announced ? spool_expect(&ex->cx, &r->body, *announced) : OK;
}

static enum MHD_Result refuse(request *r) {
    reply_failure(&r->exchange, admission_refusal(&r->exchange.cx, r->refusal));
    return request_respond(r);
}

/* A reply to the head closes the connection, so that is kept for bodies not worth receiving. */
static enum MHD_Result on_head(request *r) {
    USE_ACCOUNT(&r->exchange.account);
    size_t announced = 0;
    r->refusal = admit(r, &announced);
    bool at_once = r->refusal == E_MALFORMED || announced > MOST_DISCARDED;
    return r->refusal != OK && (at_once || find_header(&r->exchange, "Expect")) ? refuse(r) : MHD_YES;
}

/* Each byte earns a little more time, but no more than the longest pause can be saved up. */
static void extend_deadline(request *r, size_t bytes) {
    double earned =
        atomic_load_explicit(&r->client->deadline, memory_order_relaxed) + (double)bytes / SLOWEST_RATE;
    client_set_deadline(r->client, fmin(earned, clock_seconds() + r->server->options.patience));
}

static enum MHD_Result on_piece(request *r, span piece) {
    exchange *ex = &r->exchange;
    if (r->refusal == OK)
        r->refusal = r->body.size + piece.size > api_body_limit(ex) ? api_refuse_body(ex)
                                                                    : spool_add(&ex->cx, &r->body, piece);
    if (r->refusal == OK) {
        extend_deadline(r, piece.size);
        return MHD_YES;
    }
    spool_free(&r->body);
    return (r->discarded += piece.size) <= MOST_DISCARDED ? MHD_YES : MHD_NO;
}

static void end_suspension(request *r) {
    if (!r->suspended)
        return;
    r->suspended = false;
    client_defer(&r->server->clients, r->client, NULL);
    atomic_fetch_sub(&r->exchange.service->deferred, 1);
}

/* A quarter of the connections are kept for requests that are answered at once. */
static enum MHD_Result defer(request *r) {
    exchange *ex = &r->exchange;
    size_t most = r->server->options.max_connections - r->server->options.max_connections / 4;
    r->suspended = true;
    if (atomic_fetch_add(&ex->service->deferred, 1) >= most || atomic_load(&r->server->closing)) {
        end_suspension(r);
        r->refusal = fail(&ex->cx, E_BUSY, "Too many requests are waiting. Try again shortly.");
        return refuse(r);
    }
    client_defer(&r->server->clients, r->client, ex);
    MHD_suspend_connection(r->connection);
    api_answer_later(ex);
    return MHD_YES;
}

static enum MHD_Result on_body_end(request *r) {
    exchange *ex = &r->exchange;
    if (r->refusal != OK || (r->refusal = spool_contents(&ex->cx, &r->body, &ex->body)) != OK)
        return refuse(r);
    return api_answer_now(ex) ? request_respond(r) : defer(r);
}

enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *piece,
                                size_t *piece_size, void **state) {
    request *r = *state;
    if (!r)
        return (*state = create_request(server, connection, method, path)) ? on_head(*state) : MHD_NO;
    USE_ACCOUNT(&r->exchange.account);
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

void request_end(void *server, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode reason) {
    request *r = *state;
    if (!r)
        return;
    *state = NULL;
    exchange *ex = &r->exchange;
    double now = clock_seconds();
    end_suspension(r);
    if (!r->answered)
        ex->code = CODE_ABANDONED;
    traffic_count(&ex->service->traffic, ex->route, ex->code, now - r->started);
    request_log(r, now - r->started);
    client_set_deadline(r->client, now + IDLE_SECONDS);
    client_set_busy(r->client, INFINITY);
    exchange_end(ex);
    spool_free(&r->body);
    free(r);
}
