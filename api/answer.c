/* Running a routed request's handler: at once, or on another thread and perhaps after a wait. */
#include "api/idempotency.h"
#include "api/inflate.h"
#include "api/routes.h"
#include "core/base/clock.h"

static status attempt(exchange *ex, handler handle) {
    atomic_store(&ex->account.needed, 0);
    TRY(json_check_whole(&ex->cx));
    status result = handle(ex);
    TRY(json_check_whole(&ex->cx));
    TRY(result);
    /* So that a shell prompt after curl starts on a line of its own. */
    if (ex->reply.size && text_equal(ex->content_type, JSON_TYPE))
        buffer_char(&ex->reply, '\n');
    return buffer_status(&ex->cx, &ex->reply);
}

/* A change that was made must not be answered with an invitation to repeat it, as 413 and 503 are. */
static status explain(exchange *ex, status result) {
    ctx *cx = &ex->cx;
    if (!ex->changed)
        return admission_refusal(cx, result);
    bool invites_repeat = result == E_MEMORY || result == E_TOO_LARGE || result == E_BUSY;
    return fail(cx, invites_repeat ? E_INTERNAL : result,
                "The change was made (%s), but the reply failed. %s", ex->changed,
                result == E_MEMORY ? "There was no memory for it." : cx->error.message);
}

/* Makes the reply. False, with the reply as it was before, if the handler is to be tried again when there is
 * more memory. The handler that follows a wait only reads, so it can be repeated even after a change. */
static bool run(exchange *ex, handler handle) {
    bool follows_wait = handle == ex->after_wait;
    unsigned code = ex->code;
    size_t header_count = ex->header_count;
    span body = ex->body;
    const spool *body_spool = ex->body_spool;
    status result = attempt(ex, handle);
    if (result == OK)
        return true;
    if ((!follows_wait && (ex->changed || ex->after_wait)) || !admission_should_retry(ex, result)) {
        reply_failure(ex, explain(ex, result));
        return true;
    }
    buffer_free(&ex->reply);
    ex->code = code;
    ex->header_count = header_count;
    ex->content_type = JSON_TYPE;
    ex->continue_reply = NULL;
    ex->body = body;
    ex->body_spool = body_spool;
    return false;
}

/* Frees all that a handler made or opened. */
static void forget_attempt(exchange *ex) {
    warnings_free(&ex->warnings);
    arena_free(&ex->memory);
    ex->subject = NULL;
    ex->state = NULL;
}

bool always_quick(exchange *ex) {
    return true;
}

bool api_answer_now(exchange *ex) {
    USE_ACCOUNT(&ex->account);
    const endpoint *e = ex->route->endpoint;
    arena_absorb(&ex->head_memory, &ex->memory);
    admission_prepare(ex);
    if (!e->is_quick || body_is_compressed(ex) || !e->is_quick(ex))
        return false;
    if (run(ex, e->handle))
        return true;
    forget_attempt(ex);
    return false;
}

static void hand_back(exchange *ex) {
    ex->cx.pool = NULL;
    ex->cx.control = NULL;
    account_switch(NULL); /* the exchange may be freed from now on */
    ex->finished(ex);
}

static void finish(void *argument) {
    exchange *ex = argument;
    USE_ACCOUNT(&ex->account);
    bool answered = !ex->after_wait || run(ex, ex->after_wait);
    admission_leave(ex);
    if (answered)
        hand_back(ex);
    else
        admission_retry(ex, finish);
}

static void wake(void *ex) {
    admission_enter(ex, finish);
}

static status inflate_and_handle(exchange *ex) {
    TRY(ctx_poll(&ex->cx));
    TRY(body_inflate(ex));
    return claim_handle(ex);
}

static void begin(void *argument) {
    exchange *ex = argument;
    USE_ACCOUNT(&ex->account);
    ex->cx.pool = admission_pool(ex);
    ex->cx.control = &ex->control;
    if (!claim_acquire(ex))
        return; /* it begins again when the request that it repeats has been handled */
    bool answered = run(ex, inflate_and_handle);
    claim_release(ex);
    if (!answered)
        forget_attempt(ex);
    admission_leave(ex);
    if (!answered) {
        admission_retry(ex, begin);
        return;
    }
    ex->waiter.wake = wake;
    ex->waiter.argument = ex;
    if (!ex->after_wait || ex->waiter.deadline <= clock_seconds() ||
        !jobs_wait(&exchange_engine(ex)->jobs, &ex->waiter))
        finish(ex);
}

void api_answer_later(exchange *ex) {
    admission_enter(ex, begin);
}
