/* A worker's HTTP connection to the writer, through libcurl. */
#pragma once

#include "core/base/memory/buffer.h"

typedef struct {
    const char *url;
    const char *token, *ca; /* each may be NULL */
} writer_address;

/* The caller sets `address` and zeroes the rest. Threads that share one take turns. */
typedef struct {
    const writer_address *address;
    pthread_mutex_t lock;
    void *handle;
} writer_client;

/* Call before any thread starts, and writer_clients_stop at exit. */
status writer_clients_start(ctx *, const writer_address *);
void writer_clients_stop(void);

void writer_client_close(writer_client *);

/* A POST if `body` has data, even of size 0, and else a GET. It fails with the writer's own error, or with
 * E_BUSY if there is no answer. Cancelling the ctx ends it. */
status writer_call(ctx *, writer_client *, const char *path, span body, buffer *reply);

/* The same with no body to send, and a JSON reply that is kept in `keep`. It waits only a few seconds. */
status writer_post(ctx *, writer_client *, const char *path, arena *keep, cJSON **reply);

/* writer_call, repeated for as long as it fails with E_BUSY. */
status writer_insist(ctx *, writer_client *, const char *path, span body, buffer *reply);

/* For a query string. */
status writer_escape(ctx *, const char *text, arena *keep, const char **out);
