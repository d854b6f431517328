/* NATS JetStream, as work queues. No other file sees the NATS library.
 * A message is delivered again until it is finished, so whatever it causes must be safe to do twice. */
#pragma once

#include "core/base/ctx.h"
#include "core/base/text/text.h"

typedef struct {
    const char *url;  /* one, or several between commas. It may hold a password, so it is never shown. */
    const char *name; /* sets this cluster's streams apart from others on the same server */
    const char *credentials, *ca, *cert, *key; /* files; each may be NULL */
    double timeout; /* seconds without broker_extend after which a message goes to someone else */
} broker_settings;

typedef enum { CHANNEL_TASKS, CHANNEL_RECORDS } broker_channel;

/* One thread's connection, which is made and mended as needed. The caller sets the first two fields. */
typedef struct {
    const broker_settings *settings;
    broker_channel channel;
    void *connection, *jetstream, *subscription;
} broker;

typedef struct broker_message broker_message;

/* Finds mistakes in the settings without connecting. After any call here, call broker_unload at exit. */
status broker_check(ctx *, const broker_settings *);
void broker_unload(void);

void broker_close(broker *);

/* These fail with E_BUSY while the server cannot be used. */

/* Creates the channel's stream, unless it exists, and its consumer. */
status broker_declare(ctx *, broker *);
status broker_publish(ctx *, broker *, span);
status broker_count(ctx *, broker *, size_t *unfinished);
status broker_purge(ctx *, broker *);

/* `*out` is NULL if nothing came in time. Finish it or put it back before the next call on this broker. */
status broker_fetch(ctx *, broker *, double seconds, broker_message **out);

span broker_contents(const broker_message *);
void broker_extend(broker_message *);

/* Both free the message. */
void broker_finish(broker_message *);
void broker_put_back(broker_message *, double delay);

/* Logs a failure of the above only when it begins, and the recovery. Returns whether `result` is OK. */
bool broker_log_change(const ctx *, status result, bool *failing);
