#include "server/access.h"

#include <arpa/inet.h>

static bool next_origin(span *rest, span *origin) {
    if (!span_split(rest, ',', origin))
        return false;
    *origin = span_trim(*origin);
    origin->size -= origin->size && origin->data[origin->size - 1] == '/';
    return true;
}

static status check_listed(ctx *cx, const access_policy *policy, span origin) {
    if (span_is(origin, "*"))
        return keyring_guards(&policy->keyring)
                   ? OK
                   : fail(cx, E_INVALID, "--cors-origin: * lets every web page in, so it needs a token.");
    const char *scheme_end = memmem(origin.data, origin.size, "://", 3);
    span authority = scheme_end ? span_from(origin, (size_t)(scheme_end - origin.data) + 3) : (span){0};
    if (!authority.size || memchr(authority.data, '/', authority.size) ||
        memchr(authority.data, '*', authority.size))
        return fail(cx, E_INVALID,
                    "--cors-origin: \"%.*s\" is not an origin. Write a scheme and a host with no path, as in "
                    "https://app.example.com.",
                    SPAN_EXCERPT(origin));
    return OK;
}

status access_open(ctx *cx, access_policy *policy) {
    span origin;
    for (span rest = policy->origins ? span_of(policy->origins) : (span){0}; next_origin(&rest, &origin);)
        TRY(check_listed(cx, policy, origin));
    return keyring_open(cx, &policy->keyring);
}

void access_close(access_policy *policy) {
    keyring_close(&policy->keyring);
}

static bool is_listed(const access_policy *policy, const char *sent) {
    span origin;
    for (span rest = policy->origins ? span_of(policy->origins) : (span){0}; next_origin(&rest, &origin);)
        if (span_is(origin, "*") ||
            (origin.size == strlen(sent) && strncasecmp(origin.data, sent, origin.size) == 0))
            return true;
    return false;
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return host && authority && strcasecmp(authority + 3, host) == 0;
}

static void allow_origin(exchange *ex, const char *origin) {
    reply_header(ex, "Access-Control-Allow-Origin", origin);
    if (!text_equal(ex->method, "OPTIONS")) {
        reply_header(ex, "Access-Control-Expose-Headers",
                     "Content-Disposition, Idempotent-Replayed, Inference-Header-Content-Length, Location, "
                     "Retry-After, X-Fitd-Model, X-Request-Id");
        return;
    }
    const char *asked = ex->header(ex, "Access-Control-Request-Headers");
    if (asked && *asked)
        reply_header(ex, "Access-Control-Allow-Headers", asked);
    reply_header(ex, "Access-Control-Allow-Methods", "GET, HEAD, POST, DELETE");
    reply_header(ex, "Access-Control-Max-Age", "600");
}

status access_check_origin(const access_policy *policy, exchange *ex) {
    const char *origin = ex->header(ex, "Origin");
    if (policy->origins)
        reply_header(ex, "Vary", "Origin");
    if (origin && is_listed(policy, origin))
        allow_origin(ex, origin);
    else if (origin && !is_own_origin(origin, ex->header(ex, "Host")))
        return fail(
            &ex->cx, E_FORBIDDEN,
            "Web pages from %.80s may not call this daemon. To let them, start it with --cors-origin.",
            origin);
    return OK;
}

static bool is_loopback_host(const char *host) {
    char name[64];
    size_t length = host[0] == '[' ? strcspn(host, "]") + (strchr(host, ']') != NULL) : strcspn(host, ":");
    if (length >= sizeof name || (host[length] && host[length] != ':'))
        return false;
    memcpy(name, host, length);
    name[length] = '\0';
    struct in_addr address;
    return inet_pton(AF_INET, name, &address) == 1
               ? ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET
               : strcasecmp(name, "localhost") == 0 || text_equal(name, "[::1]");
}

status access_identify(access_policy *policy, token_set **held, exchange *ex) {
    static const caller local_user = {SCOPE_WRITE};
    if (!keyring_guards(&policy->keyring)) {
        /* Otherwise a web page could reach an open daemon by pointing its own name at 127.0.0.1. */
        const char *host = ex->header(ex, "Host");
        if (host && !is_loopback_host(host))
            return fail(&ex->cx, E_FORBIDDEN,
                        "Without a token, fitd answers only as localhost, not as %.80s. Set FITD_TOKEN.",
                        host);
        ex->caller = &local_user;
        return OK;
    }
    const char *credentials = ex->header(ex, "Authorization");
    if (credentials && strncasecmp(credentials, "Bearer ", 7) == 0)
        ex->caller = keyring_identify(&policy->keyring, held, span_trim(span_of(credentials + 7)));
    return OK;
}
