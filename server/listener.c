#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "core/base/text/number.h"

static bool is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static status resolve(ctx *cx, const char *address, struct addrinfo **out) {
    const char *colon = strrchr(address, ':');
    double port;
    if (!colon || !number_read(span_of(colon + 1), &port) || port < 0 || port > UINT16_MAX)
        return fail(cx, E_INVALID, "--listen takes HOST:PORT, as in 127.0.0.1:8080, not \"%.80s\".", address);
    int bracketed = address[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    text_format(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracketed, address + bracketed);
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(host[0] ? host : NULL, colon + 1, &hints, out);
    return error ? fail(cx, E_INVALID, "Cannot listen on %.80s: %s.", address, gai_strerror(error)) : OK;
}

static void free_addresses(struct addrinfo **list) {
    if (*list)
        freeaddrinfo(*list);
}

static const struct addrinfo *first_of_family(const struct addrinfo *list, int family) {
    while (list && list->ai_family != family)
        list = list->ai_next;
    return list;
}

/* Returns an errno. */
static int listen_on(const struct addrinfo *address, bool ipv4_too, int *out) {
    if (!address)
        return EAFNOSUPPORT;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1, off = 0;
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        (!ipv4_too || setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) == 0) &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) {
        *out = listener;
        return 0;
    }
    int error = errno;
    if (listener >= 0)
        close(listener);
    return error;
}

status listener_open(ctx *cx, const char *address, bool guarded, int *out) {
    CLEANUP(free_addresses) struct addrinfo *found = NULL;
    TRY(resolve(cx, address, &found));
    if (!guarded && !is_loopback(found->ai_addr))
        return fail(cx, E_INVALID,
                    "%.80s can be reached from other machines, so it needs a token. Set one, as in "
                    "FITD_TOKEN=$(openssl rand -hex 24), and have clients send it as \"Authorization: Bearer "
                    "TOKEN\".",
                    address);
    /* With no host there is a wildcard of each family. IPv6's serves both, on a machine that has IPv6. */
    bool everywhere = address[0] == ':' && !strchr(address + 1, ':');
    const struct addrinfo *ipv6 = everywhere ? first_of_family(found, AF_INET6) : NULL;
    int error = listen_on(ipv6, true, out);
    if (error && error != EADDRINUSE)
        error = listen_on(everywhere ? first_of_family(found, AF_INET) : found, false, out);
    return error ? fail(cx, E_CONFLICT, "Cannot listen on %.80s: %s. Choose another with --listen.", address,
                        strerrordesc_np(error))
                 : OK;
}

void listener_describe(int listener, char *out, size_t size) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(listener, (struct sockaddr *)&address, &length) == 0)
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    text_format(out, size, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}
