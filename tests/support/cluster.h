/* A NATS server of the test's own on a loopback port, and daemons that use it. */
#pragma once

#include "tests/support/serving.h"

typedef struct {
    const char *folder, *url;
    const char *const *flags; /* may be NULL */
    int port;
    pid_t pid;
} nats_server;

/* It is killed when the test ends. */
nats_server *nats_start(const char *const *flags);
void nats_kill(nats_server *);

/* Starts it again on the same port. */
void nats_launch(nats_server *);

/* Waits for a message in the queue of tasks, and gives its text. It stays in the queue. */
const char *nats_take_offer(const nats_server *);

/* Returns once the writer has made its queue. */
fitd *writer_start(const nats_server *, const char *const *flags);

/* It has one thread unless the flags say otherwise, and the token that `writer` has now. */
fitd *worker_start(const nats_server *, const fitd *writer, const char *const *flags);
