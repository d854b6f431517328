/* Running a routed request's handler: at once, or on another thread and perhaps after a wait. */
#include "api/idempotency.h"
#include "api/inflate.h"
#include "api/routes.h"
#include "core/base/clock.h"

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
    pool_submit(is_brief ? exchange_engine(ex)->lookup_pool : exchange_engine(ex)->request_pool, &ex->work);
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
    ex->cx.pool = exchange_engine(ex)->request_pool;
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
