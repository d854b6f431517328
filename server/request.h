/* One request's life inside libmicrohttpd: head, body, waiting for the API, reply. */
#pragma once

#include <microhttpd.h>

#include "core/base/memory/spool.h"
#include "server/http.h"

enum { MAX_REQUEST_ID = 128 };

typedef struct {
    exchange exchange; /* first, so that a pointer to it is a pointer to the request */
    http_server *server;
    struct MHD_Connection *connection;
    client *client;
    char id[MAX_REQUEST_ID + 1];
    const char *path; /* as sent */
    double started;
    spool body;
    status refusal; /* found before the body ended; the rest of it is discarded */
    size_t discarded;
    bool suspended, answered;
    size_t streamed; /* how much of the reply buffer has been sent */
} request;

/* libmicrohttpd's callbacks: for the request line, for the head and each piece of the body, and for the end.
 */
void *request_begin(void *server, const char *target, struct MHD_Connection *);
enum MHD_Result request_advance(void *server, struct MHD_Connection *, const char *path, const char *method,
                                const char *version, const char *piece, size_t *piece_size, void **state);
void request_end(void *server, struct MHD_Connection *, void **state, enum MHD_RequestTerminationCode);

/* Fills in the exchange's path and query, and checks the framing. `announced` is the Content-Length, or 0. */
status request_read_head(request *, size_t *announced);

/* Takes the client's X-Request-Id, made harmless, or makes one up. The reply carries it. */
void request_choose_id(request *);

void request_log(const request *, double seconds);

/* Queues the exchange's reply. */
enum MHD_Result request_respond(request *);
