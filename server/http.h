/* The HTTP server, on libmicrohttpd. */
#pragma once

#include "server/access.h"

typedef struct {
    service *service;
    const access_policy *access;
    int listener;
    size_t threads, max_connections;
} http_options;

/* Starts zeroed. */
typedef struct {
    http_options options;
    struct MHD_Daemon *daemon;
    pthread_t acceptor;
    atomic_size_t connections, requests, suspended;
    atomic_bool closing; /* nothing more may be suspended */
} http_server;

status http_start(ctx *, http_options, http_server *);

/* Stops accepting, gives the requests in flight `grace_seconds` to finish, and closes the rest. */
void http_stop(http_server *, double grace_seconds);
