#include "server/http.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/base/memory/resident.h"
#include "server/request.h"

/* Holds the headers and a piece of the body. libmicrohttpd clears all of it for every request, so more
 * would slow each small one, and less would slow uploads. */
static const size_t CONNECTION_MEMORY = 32 * KIB;

/* A connection that is only going to be refused is not waited for long. */
static const double SURPLUS_PATIENCE = 2;

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

/* Connections past the limit are told so with a 503. Past this one they are closed unread, which keeps
 * descriptors for the store. */
static size_t hard_limit(const http_options *options) {
    return options->max_connections + MAX(options->max_connections, 16);
}

/* libmicrohttpd's own threads would each keep what they accept, which puts a burst on one of them. */
static void *accept_connections(void *argument) {
    http_server *server = argument;
    const http_options *options = &server->options;
    for (;;) {
        struct sockaddr_storage peer;
        socklen_t length = sizeof peer;
        int socket =
            accept4(options->listener, (struct sockaddr *)&peer, &length, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket >= 0 && atomic_load(&options->service->connections) >= hard_limit(options))
            close(socket);
        else if (socket >= 0)
            MHD_add_connection(server->daemon, socket, (struct sockaddr *)&peer, length);
        else if (errno == EINVAL) /* the listener was shut down */
            return NULL;
        else
            pause_briefly();
    }
}

static void track_connection(void *argument, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode event) {
    http_server *server = argument;
    const http_options *options = &server->options;
    resident_count_connection(event == MHD_CONNECTION_NOTIFY_CLOSED ? -1 : 1);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        client_remove(&server->clients, *state);
        atomic_fetch_sub(&options->service->connections, 1);
        return;
    }
    bool surplus = atomic_fetch_add(&options->service->connections, 1) >= options->max_connections;
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    client *c = *state = client_add(&server->clients, socket,
                                    clock_seconds() + (surplus ? SURPLUS_PATIENCE : options->patience));
    if (c)
        c->surplus = surplus;
}

/* Paths are decoded after they are split, so that %2F and %00 cannot change their meaning. */
static size_t leave_escaped(void *argument, struct MHD_Connection *connection, char *text) {
    return strlen(text);
}

static struct MHD_Daemon *start_daemon(http_server *server) {
    const http_options *options = &server->options;
    /* Poll, not epoll: libmicrohttpd 0.9.75 can freeze an epoll thread that has exactly 128 events ready. */
    unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                     MHD_USE_TURBO | (options->tls.key ? MHD_USE_TLS : 0);
    struct MHD_OptionItem secure[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)options->tls.certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)options->tls.key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    struct MHD_OptionItem settings[] = {
        {MHD_OPTION_THREAD_POOL_SIZE, options->threads > 1 ? (intptr_t)options->threads : 0},
        /* It shares its limit out among its threads, and any one of them may get every connection. */
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)(hard_limit(options) * options->threads)},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)fmax(IDLE_SECONDS, ceil(options->patience))},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, (intptr_t)CONNECTION_MEMORY},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)request_begin, server},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)request_end, server},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)track_connection, server},
        {MHD_OPTION_UNESCAPE_CALLBACK, (intptr_t)leave_escaped},
        {MHD_OPTION_END},
    };
    return MHD_start_daemon(flags, 0, NULL, NULL, request_advance, server, MHD_OPTION_ARRAY, settings,
                            options->tls.key ? MHD_OPTION_ARRAY : MHD_OPTION_END, secure, MHD_OPTION_END);
}

status http_start(ctx *cx, http_options options, http_server *server) {
    server->options = options;
    server->daemon = start_daemon(server);
    if (server->daemon && pthread_create(&server->acceptor, NULL, accept_connections, server) == 0)
        return OK;
    MHD_stop_daemon(server->daemon);
    return fail(cx, E_INTERNAL, "Cannot start the HTTP server.");
}

void http_tend(ctx *cx, http_server *server) {
    keyring *keys = &server->options.access->keyring;
    clients_patrol(&server->clients);
    admission_tend(server->options.service);
    keyring_refresh(cx, keys);
    atomic_store(&server->options.service->tokens_broken, keys->broken);
}

static void finish_requests(http_server *server, double begun_before, double earliest, double latest) {
    while (clock_seconds() < earliest ||
           (clients_busy(&server->clients, begun_before) && clock_seconds() < latest)) {
        clients_patrol(&server->clients);
        admission_tend(server->options.service);
        pause_briefly();
    }
}

void http_stop(http_server *server, double linger, double grace) {
    double now = clock_seconds(), deadline = now + linger + grace;
    finish_requests(server, now, now + linger, deadline);
    shutdown(server->options.listener, SHUT_RDWR);
    pthread_join(server->acceptor, NULL);
    finish_requests(server, INFINITY, 0, deadline);
    /* libmicrohttpd aborts if it is stopped while a connection is suspended. */
    atomic_store(&server->closing, true);
    while (atomic_load(&server->options.service->deferred)) {
        clients_cancel(&server->clients);
        admission_tend(server->options.service);
        pause_briefly();
    }
    MHD_stop_daemon(server->daemon);
}
