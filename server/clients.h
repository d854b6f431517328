/* The open connections, and the deadlines that libmicrohttpd lacks: its timeout measures only silence, and
 * it does not watch a connection whose request is with another thread. */
#pragma once

#include "server/tokens.h"

/* How long a connection may sit between requests: more than the minute that load balancers assume. */
enum { IDLE_SECONDS = 75 };

/* A body or a reply must average this many bytes a second. */
enum { SLOWEST_RATE = 1024 };

/* Times are by clock_seconds. Only the connection's own thread writes to this. */
typedef struct client {
    int socket;
    bool surplus; /* it came when too many were open */
    token_set *tokens;
    _Atomic double deadline;   /* it is then cut off */
    _Atomic double busy_since; /* infinite between requests */
    _Atomic double opened_at;  /* 0 once it has begun a request */
    /* With the list's lock. */
    exchange *deferred;
    double deferred_at;
    struct client *next, **link;
} client;

/* Starts zeroed. */
typedef struct {
    pthread_mutex_t lock;
    client *first;
} client_list;

/* NULL if there is no memory. */
client *client_add(client_list *, int socket, double deadline);

/* Call before the socket is closed. Accepts NULL. */
void client_remove(client_list *, client *);

static inline void client_set_deadline(client *c, double deadline) {
    atomic_store_explicit(&c->deadline, deadline, memory_order_relaxed);
}

static inline void client_set_busy(client *c, double since) {
    atomic_store_explicit(&c->busy_since, since, memory_order_relaxed);
    atomic_store_explicit(&c->opened_at, 0, memory_order_relaxed);
}

/* Says which exchange another thread is working on for the client; NULL once that is over. */
void client_defer(client_list *, client *, exchange *);

/* Cuts off those past their deadlines, and abandons work for those that have hung up. */
void clients_patrol(client_list *);

/* Whether a request that began before `moment` is still in flight. */
bool clients_busy(client_list *, double moment);

/* Cancels all deferred work. */
void clients_cancel(client_list *);
