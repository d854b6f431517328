#include "core/jobs/relay.h"

#include <sys/random.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/log.h"

/* The first is also how long the writer takes to stop. The last is how soon it notices a lost stream. */
static const double FETCH_SECONDS = 0.2, RETRY_SECONDS = 1, DECLARE_SECONDS = 5;

enum { PAUSE_MICROSECONDS = 200000 };

static status publish(ctx *cx, relay *r, span message) {
    if (!r->declared)
        TRY(broker_declare(cx, &r->broker));
    return broker_publish(cx, &r->broker, message);
}

static status send_to_writer(ctx *cx, outbox *from, span message) {
    relay *r = (relay *)from;
    LOCK(&r->lock);
    status result = publish(cx, r, message);
    r->declared = broker_log_change(cx, result, &r->failing);
    return result;
}

status relay_start_sending(ctx *cx, relay *r, const broker_settings *settings) {
    r->broker = (broker){settings, CHANNEL_RECORDS};
    r->outbox.send = send_to_writer;
    if (getrandom(&r->outbox.sender, sizeof r->outbox.sender, 0) != sizeof r->outbox.sender)
        return fail(cx, E_INTERNAL, "The system gives no random numbers.");
    return OK;
}

/* A message that is faulty is dropped. One that meets a passing shortage stays in the queue. */
static void store_message(relay *r, broker_message *message) {
    memory_account own = {0};
    USE_ACCOUNT(&own);
    ctx cx = {.budget = r->log->budget};
    status stored = replica_records_store(&cx, r->log, broker_contents(message));
    if (stored == E_BUSY || (stored == E_MEMORY && !cx.error.never_fits)) {
        broker_put_back(message, RETRY_SECONDS);
        return;
    }
    if (stored != OK)
        log_line(LOG_WARNING, "A replica's records were dropped: %s", cx.error.message);
    broker_finish(message);
}

static void *receive(void *argument) {
    relay *r = argument;
    pthread_setname_np(pthread_self(), "fitd-relay");
    ctx cx = {.budget = r->log->budget};
    for (double declare_at = 0; !atomic_load(&r->stopping);) {
        broker_message *message = NULL;
        status result = OK;
        if (clock_seconds() >= declare_at) {
            result = broker_declare(&cx, &r->broker);
            declare_at = clock_seconds() + DECLARE_SECONDS;
        }
        if (result == OK)
            result = broker_fetch(&cx, &r->broker, FETCH_SECONDS, &message);
        if (message)
            store_message(r, message);
        if (!broker_log_change(&cx, result, &r->failing)) {
            declare_at = 0;
            usleep(PAUSE_MICROSECONDS);
        }
    }
    return NULL;
}

status relay_start_receiving(ctx *cx, relay *r, const broker_settings *settings, prediction_log *log) {
    r->broker = (broker){settings, CHANNEL_RECORDS};
    r->log = log;
    if (pthread_create(&r->thread, NULL, receive, r) == 0)
        return OK;
    r->log = NULL;
    return fail(cx, E_INTERNAL, "Cannot start the thread that takes replicas' records.");
}

void relay_stop_receiving(relay *r) {
    atomic_store(&r->stopping, true);
    if (r->log)
        pthread_join(r->thread, NULL);
}

void relay_close(relay *r) {
    if (r->broker.settings)
        broker_close(&r->broker);
}
