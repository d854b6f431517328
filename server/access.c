#include "server/access.h"

#include <arpa/inet.h>

/* Takes a time that depends only on what was sent. */
static bool same_secret(span sent, span secret) {
    volatile unsigned difference = sent.size != secret.size;
    for (size_t i = 0; i < sent.size; i++)
        difference |= (unsigned char)(sent.data[i] ^ secret.data[i % secret.size]);
    return difference == 0;
}

static bool is_loopback_host(const char *host) {
    char name[64];
    if (span_starts(span_of(host), "[::1]"))
        return true;
    size_t length = strcspn(host, ":");
    if (length >= sizeof name)
        return false;
    memcpy(name, host, length);
    name[length] = '\0';
    struct in_addr address;
    return inet_pton(AF_INET, name, &address) == 1 ? ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET
                                                   : strcasecmp(name, "localhost") == 0;
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return host && authority && strcasecmp(authority + 3, host) == 0;
}

status access_check(const access_policy *policy, exchange *ex) {
    const char *host = ex->header(ex, "Host"), *origin = ex->header(ex, "Origin");
    if (origin && !is_own_origin(origin, host))
        return fail(&ex->cx, E_FORBIDDEN, "Web pages from %.80s may not call this daemon.", origin);
    /* Otherwise a web page could reach an open daemon by pointing its own name at 127.0.0.1. */
    if (!policy->token && host && !is_loopback_host(host))
        return fail(&ex->cx, E_FORBIDDEN,
                    "Without a token, fitd answers only as localhost, not as %.80s. Set FITD_TOKEN.", host);
    const char *credentials = policy->token ? ex->header(ex, "Authorization") : NULL;
    bool proven = credentials && strncasecmp(credentials, "Bearer ", 7) == 0 &&
                  same_secret(span_trim(span_of(credentials + 7)), span_of(policy->token));
    ex->granted = !policy->token || proven ? SCOPE_WRITE : SCOPE_NONE;
    return OK;
}
