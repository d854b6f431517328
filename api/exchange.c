#include "api/exchange.h"

#include <assert.h>
#include <xxhash.h>

#include "api/header_values.h"
#include "api/routes.h"
#include "core/base/clock.h"

const char *const scope_names[] = {"none", "worker", "predict", "read", "write"};

void exchange_start(exchange *ex, service *s) {
    budget *memory = &s->engine->budget;
    ex->service = s;
    ex->cx.budget = ex->reply.budget = memory;
    ex->cx.warnings = &ex->warnings;
    ex->memory = arena_make(memory);
    ex->head_memory = arena_make(memory);
    ex->content_type = JSON_TYPE;
}

void exchange_end(exchange *ex) {
    USE_ACCOUNT(&ex->account);
    buffer_free(&ex->reply);
    warnings_free(&ex->warnings);
    arena_free(&ex->memory);
    arena_free(&ex->head_memory);
}

uint64_t exchange_owner(const exchange *ex) {
    const char *account = ex->caller ? ex->caller->account : "";
    return *account ? XXH3_64bits(account, strlen(account)) : 0;
}

status exchange_document(exchange *ex, cJSON **out) {
    if (ex->body.size == 0)
        return fail(&ex->cx, E_MALFORMED, "The body is empty. Send a JSON object.");
    JSON_OWNED *document = NULL;
    TRY(json_parse(&ex->cx, ex->body, &document));
    if (!cJSON_IsObject(document))
        return fail(&ex->cx, E_INVALID, "The body must be a JSON object.");
    *out = json_move(&document);
    return OK;
}

bool exchange_wants_csv(exchange *ex) {
    const char *accepted = ex->header(ex, "Accept");
    reply_header(ex, "Vary", "Accept");
    return accepted && accept_prefers(span_of(accepted), "text/csv", JSON_TYPE);
}

status exchange_require(exchange *ex, scope needed) {
    scope granted = exchange_scope(ex);
    if (needed == SCOPE_WORKER ? granted == needed || granted == SCOPE_WRITE : granted >= needed)
        return OK;
    if (granted == SCOPE_NONE)
        return fail(&ex->cx, E_UNAUTHORIZED,
                    "This needs a valid token. Send it as \"Authorization: Bearer TOKEN\".");
    return fail(&ex->cx, E_FORBIDDEN, "This needs a token with the %s scope; yours has %s.",
                scope_names[needed], scope_names[granted]);
}

void reply_header(exchange *ex, const char *name, const char *value) {
    assert(ex->header_count < MAX_REPLY_HEADERS);
    ex->headers[ex->header_count].name = name;
    ex->headers[ex->header_count++].value = value;
}

status reply_json(exchange *ex, const cJSON *document) {
    json_write(&ex->reply, document);
    return document ? OK : fail_out_of_memory(&ex->cx, sizeof *document);
}

void reply_csv_stream(exchange *ex, handler produce, void *state) {
    ex->content_type = "text/csv; charset=utf-8";
    ex->continue_reply = produce;
    ex->state = state;
}

static unsigned http_code(status code) {
    switch (code) {
    case E_MALFORMED:
        return 400;
    case E_UNAUTHORIZED:
        return 401;
    case E_FORBIDDEN:
        return 403;
    case E_NOT_FOUND:
        return 404;
    case E_NOT_ALLOWED:
        return 405;
    case E_CONFLICT:
    case E_INCOMPATIBLE:
        return 409;
    case E_TOO_LARGE:
    case E_MEMORY:
        return 413;
    case E_UNSUPPORTED:
        return 415;
    case E_INVALID:
    case E_NUMERIC:
    case E_DAMAGED:
        return 422;
    case E_BUSY:
    case E_CANCELLED:
        return 503;
    case E_DISK_FULL:
        return 507;
    case OK:
    case E_STORAGE:
    case E_INTERNAL:
        break;
    }
    return 500;
}

void reply_failure(exchange *ex, status code) {
    const failure *error = &ex->cx.error;
    buffer_free(&ex->reply);
    ex->code = http_code(code);
    ex->content_type = JSON_TYPE;
    ex->continue_reply = NULL;
    if (ex->code == 503)
        reply_header(ex, "Retry-After", "1");
    if (code == E_UNAUTHORIZED)
        reply_header(ex, "WWW-Authenticate", "Bearer");
    /* Written without a tree, since memory may be what is lacking. */
    buffer_text(&ex->reply, "{\"error\":");
    json_write_text(&ex->reply, span_of(error->message));
    buffer_format(&ex->reply, ",\"code\":\"%s\",\"field\":", status_name(code));
    if (error->field[0])
        json_write_text(&ex->reply, span_of(error->field));
    else
        buffer_text(&ex->reply, "null");
    buffer_text(&ex->reply, "}\n");
    if (ex->reply.refused)
        buffer_free(&ex->reply);
}

void reply_warnings(exchange *ex) {
    buffer_text(&ex->reply, ",\"warnings\":");
    if (ex->warnings.items)
        json_write(&ex->reply, ex->warnings.items);
    else
        buffer_text(&ex->reply, "[]");
}

void exchange_abandon(exchange *ex) {
    if (!scope_is_for_writer(ex->route->scope))
        atomic_store(&ex->control.cancelled, true);
    waiters_release(&exchange_engine(ex)->jobs.waiters, &ex->waiter);
}

void exchange_wait(exchange *ex, int64_t job_id, double seconds, handler then) {
    ex->waiter = (waiter){.job = job_id, .deadline = clock_seconds() + seconds};
    ex->after_wait = then;
}
