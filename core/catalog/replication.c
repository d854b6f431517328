#include "core/catalog/replication.h"

#include "core/base/clock.h"
#include "core/base/log.h"
#include "core/store/heartbeat.h"

static const double BEAT_SECONDS = 2;

static status beat(ctx *cx, replication *r) {
    store_tend(r->models->versions.db);
    store_tend(r->datasets);
    if (clock_seconds() < r->next_beat)
        return OK;
    r->next_beat = clock_seconds() + BEAT_SECONDS;
    return heartbeat_write(cx, r->models->versions.db);
}

static status watch(ctx *cx, replication *r) {
    heartbeat seen;
    TRY(heartbeat_read(cx, r->models->versions.db, &seen));
    if (seen.changes != r->changes_seen)
        TRY(repository_refresh(cx, r->models));
    r->changes_seen = seen.changes;
    LOCK(&r->lock);
    r->last_beat_ms = seen.at_ms;
    return OK;
}

static void record_error(replication *r, status result, const failure *error) {
    LOCK(&r->lock);
    if (result != OK && (r->last_error.code == OK || !text_equal(r->last_error.message, error->message)))
        log_line(LOG_WARNING, "%s: %s", r->follows ? "Not following" : "No heartbeat", error->message);
    r->last_error = *error;
    r->last_error.code = result;
}

static void step(void *argument) {
    replication *r = argument;
    ctx cx = {.budget = r->budget};
    status result = r->follows ? watch(&cx, r) : beat(&cx, r);
    record_error(r, result, &cx.error);
    atomic_store(&r->busy, false);
}

status replication_start(ctx *cx, replication *r) {
    return pool_start(cx, (pool_options){"fitd-heartbeat", 1, 1}, &r->thread);
}

void replication_stop(replication *r) {
    pool_stop(r->thread);
}

void replication_tend(replication *r) {
    if (!r->thread || atomic_exchange(&r->busy, true))
        return;
    r->work = (pool_work){.run = step, .argument = r};
    pool_submit(r->thread, &r->work);
}

status replication_check_fresh(ctx *cx, replication *r) {
    if (!r->follows)
        return OK;
    LOCK(&r->lock);
    double lag = (double)(heartbeat_clock() - r->last_beat_ms) / 1000;
    if (lag <= r->max_lag)
        return OK;
    if (r->last_error.code != OK)
        return fail(cx, E_BUSY, "%s", r->last_error.message);
    if (r->last_beat_ms == 0)
        return fail(cx, E_BUSY, "This replica has seen no heartbeat from the writer yet.");
    return fail(cx, E_BUSY,
                "This replica's copy is %.0f seconds old, past --max-lag. Check the writer and Litestream.",
                lag);
}
