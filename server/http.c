#include "server/http.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/request.h"

enum { IDLE_SECONDS = 60 };

/* Holds the headers and a piece of the body. libmicrohttpd clears all of it for every request. */
static const size_t CONNECTION_MEMORY = 64 * KIB;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

/* libmicrohttpd's own threads would each keep what they accept, which puts a burst on one of them. */
static void *accept_connections(void *argument) {
    http_server *server = argument;
    for (;;) {
        struct sockaddr_storage peer;
        socklen_t length = sizeof peer;
        int socket = accept4(server->options.listener, (struct sockaddr *)&peer, &length,
                             SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket >= 0)
            MHD_add_connection(server->daemon, socket, (struct sockaddr *)&peer, length);
        else if (errno == EINVAL) /* the listener was shut down */
            return NULL;
        else
            pause_briefly();
    }
}

static void count_connection(void *argument, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode event) {
    http_server *server = argument;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        atomic_fetch_add(&server->connections, 1);
    else
        atomic_fetch_sub(&server->connections, 1);
}

/* Paths are decoded after they are split, so that %2F and %00 cannot change their meaning. */
static size_t leave_escaped(void *argument, struct MHD_Connection *connection, char *text) {
    return strlen(text);
}

status http_start(ctx *cx, http_options options, http_server *server) {
    server->options = options;
    /* Poll, not epoll: libmicrohttpd 0.9.75 can freeze an epoll thread that has exactly 128 events ready. */
    unsigned flags =
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO;
    /* Its limit is shared out among its threads. Ours is lower, and answers with a 503. */
    unsigned hard_limit = (unsigned)(2 * options.max_connections * options.threads);
    server->daemon = MHD_start_daemon(
        flags, 0, NULL, NULL, request_advance, server, MHD_OPTION_THREAD_POOL_SIZE,
        (unsigned)(options.threads > 1 ? options.threads : 0), MHD_OPTION_CONNECTION_LIMIT, hard_limit,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        CONNECTION_MEMORY, MHD_OPTION_NOTIFY_COMPLETED, request_end, server, MHD_OPTION_NOTIFY_CONNECTION,
        count_connection, server, MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL, MHD_OPTION_END);
    if (server->daemon && pthread_create(&server->acceptor, NULL, accept_connections, server) == 0)
        return OK;
    MHD_stop_daemon(server->daemon);
    return fail(cx, E_INTERNAL, "Cannot start the HTTP server.");
}

void http_stop(http_server *server, double grace_seconds) {
    shutdown(server->options.listener, SHUT_RDWR);
    pthread_join(server->acceptor, NULL);
    double deadline = clock_seconds() + grace_seconds;
    while (atomic_load(&server->requests) && clock_seconds() < deadline)
        pause_briefly();
    /* libmicrohttpd aborts if it is stopped while a connection is suspended. */
    atomic_store(&server->closing, true);
    while (atomic_load(&server->suspended))
        pause_briefly();
    MHD_stop_daemon(server->daemon);
}
