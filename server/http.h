/* The HTTP server, on libmicrohttpd. */
#pragma once

#include "server/access.h"
#include "server/clients.h"
#include "server/tls.h"

typedef struct {
    service *service;
    access_policy *access;
    tls_identity tls;
    int listener;
    size_t threads, max_connections;
    double patience; /* seconds for a request's head to arrive, and the longest pause in its body */
} http_options;

/* Starts zeroed. */
typedef struct {
    http_options options;
    struct MHD_Daemon *daemon;
    pthread_t acceptor;
    client_list clients;
    atomic_bool closing; /* nothing more may be suspended */
} http_server;

status http_start(ctx *, http_options, http_server *);

/* Call a few times a second: it enforces the deadlines, and follows the token file. */
void http_tend(ctx *, http_server *);

/* Goes on serving for at least `linger` seconds, and until the requests now in flight have finished.
 * Then stops accepting, finishes the rest and closes. Requests get `grace` seconds beyond `linger`. */
void http_stop(http_server *, double linger, double grace);
