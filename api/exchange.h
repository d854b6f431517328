/* One request and its reply, as plain data. The server fills in the first and sends the second. */
#pragma once

#include "api/admission.h"
#include "api/traffic.h"
#include "core/base/memory/spool.h"
#include "core/jobs/engine.h"

/* Each may do all that those before it may, except that only a write token may also act as a worker. */
typedef enum { SCOPE_NONE, SCOPE_WORKER, SCOPE_PREDICT, SCOPE_READ, SCOPE_WRITE } scope;

extern const char *const scope_names[];

/* Whether routes of this scope exist only on the writer. */
static inline bool scope_is_for_writer(scope s) {
    return s == SCOPE_WRITE || s == SCOPE_WORKER;
}

/* The holder of a token. */
typedef struct {
    scope granted;
    char owner[88];   /* for the log; empty on a daemon with no tokens */
    char account[96]; /* what sets its idempotency keys apart: the named owner, or else the token */
} caller;

/* What all requests share. The caller sets the first two and zeroes the rest. */
typedef struct service { /* NOLINT(clang-analyzer-optin.performance.Padding): the padding is the point */
    engine *engine;
    size_t max_upload;
    atomic_bool draining; /* the daemon is stopping */
    atomic_bool tokens_broken;
    traffic traffic;
    _Alignas(64) atomic_size_t connections; /* what changes often keeps off the line that all requests read */
    atomic_size_t deferred;
    pthread_mutex_t claims_lock;
    struct claim *claims; /* see idempotency.h */
    admission admission;
} service;

#define JSON_TYPE "application/json"

enum { MAX_SEGMENTS = 8, MAX_REPLY_HEADERS = 16 };

/* About how much a streamed reply should produce at a time. */
enum { REPLY_PIECE = 32768 };

typedef struct exchange exchange;
typedef status (*handler)(exchange *);

struct exchange {
    service *service;
    ctx cx;
    memory_account account;
    arena memory;      /* lasts until the reply has been sent, or the handler is tried again */
    arena head_memory; /* what was in `memory` before the handler first ran */
    warning_list warnings;

    /* The request. */
    const char *method;
    const char *segments[MAX_SEGMENTS]; /* of the path, decoded */
    size_t segment_count;
    cJSON *query_text; /* an object of decoded strings; NULL if there is no query */
    const char *(*header)(const exchange *, const char *name); /* NULL if absent */
    span body;
    const spool *body_spool; /* what holds the body; may be NULL */
    const caller *caller;    /* NULL without a valid token */

    /* From routing. */
    const struct route *route;
    const char *arguments[MAX_SEGMENTS]; /* the segments that stood for {placeholders} */
    const void *query;                   /* the endpoint's query struct */
    const entry *subject;                /* the model or dataset, if finding it needed no store */

    bool is_brief; /* an `is_quick` that says no may still send it to the lookup pool */

    /* The reply. */
    unsigned code;
    const char *content_type;
    struct {
        const char *name, *value;
    } headers[MAX_REPLY_HEADERS];
    size_t header_count;
    buffer reply;
    /* Optional: called whenever `reply` has been sent and emptied, until it adds nothing. It runs on
     * an HTTP thread, so each call must be short. */
    handler continue_reply;

    const char *changed; /* for the log: what the request made, such as "iris@2" */

    /* For a handler that goes on later. */
    control control;
    admission_entry admission;
    struct claim *claim; /* on its Idempotency-Key, while the handler runs */
    void *state;
    handler after_wait;
    waiter waiter;
    pool_work work;
    void (*finished)(exchange *); /* tells the server that a deferred reply is ready */
};

void exchange_start(exchange *, service *);
void exchange_end(exchange *);

static inline engine *exchange_engine(const exchange *ex) {
    return ex->service->engine;
}

static inline scope exchange_scope(const exchange *ex) {
    return ex->caller ? ex->caller->granted : SCOPE_NONE;
}

/* Equal for the callers that have one share of the daemon between them. */
uint64_t exchange_owner(const exchange *);

/* The body as a JSON object, for the caller to delete. */
status exchange_document(exchange *, cJSON **out);

/* By the Accept header. The reply then says that it depends on that. */
bool exchange_wants_csv(exchange *);

/* For a handler that needs more than its route's scope for some requests. */
status exchange_require(exchange *, scope);

/* Both must last as long as the exchange. */
void reply_header(exchange *, const char *name, const char *value);

status reply_json(exchange *, const cJSON *document);

/* Makes `produce` the source of a CSV reply, after whatever `reply` already holds. */
void reply_csv_stream(exchange *, handler produce, void *state);

/* Replaces the reply with the ctx's error. */
void reply_failure(exchange *, status code);

/* Adds the "warnings" member, and its leading comma, to a reply being written as text. */
void reply_warnings(exchange *);

/* For a deferred exchange whose client has gone: ends its wait, and cancels its work unless that is a
 * change, which must not depend on who is still listening. Any thread may call it, and more than once. */
void exchange_abandon(exchange *);

/* Calls `then` once the job has ended or the time is up, holding no thread meanwhile. */
void exchange_wait(exchange *, int64_t job, double seconds, handler then);
