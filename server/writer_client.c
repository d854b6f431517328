#include "server/writer_client.h"

#include <curl/curl.h>
#include <unistd.h>

#include "core/base/json/json.h"

/* A transfer may stall for long while the writer waits for memory or for its disk. */
enum { BRIEF_SECONDS = 3, STALL_SECONDS = 60, RETRY_MICROSECONDS = 250000 };

enum { LONGEST_TOKEN = 8192 };

status writer_clients_start(ctx *cx, const writer_address *address) {
    span url = span_of(address->url);
    if (!span_starts(url, "http://") && !span_starts(url, "https://"))
        return fail(cx, E_INVALID, "--writer: write http://HOST:PORT or https://HOST:PORT.");
    if (address->ca && access(address->ca, R_OK) != 0)
        return fail(cx, E_INVALID, "--writer-ca: %.200s cannot be read.", address->ca);
    return curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? OK
                                                             : fail(cx, E_INTERNAL, "libcurl cannot start.");
}

void writer_clients_stop(void) {
    curl_global_cleanup();
}

void writer_client_close(writer_client *c) {
    curl_easy_cleanup(c->handle);
    c->handle = NULL;
}

static size_t collect(char *bytes, size_t size, size_t count, void *into) {
    buffer *reply = into;
    buffer_add(reply, bytes, size * count);
    return reply->refused ? 0 : size * count;
}

static int is_cancelled(void *cx, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent) {
    return ctx_poll(cx) != OK;
}

static void free_headers(struct curl_slist **headers) {
    curl_slist_free_all(*headers);
}

static void set_connection(CURL *handle, const writer_address *address, long timeout) {
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_PROXY, ""); /* the token is not for whatever http_proxy names */
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)BRIEF_SECONDS);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, timeout);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    if (address->ca)
        curl_easy_setopt(handle, CURLOPT_CAINFO, address->ca);
    if (address->token) {
        char token[LONGEST_TOKEN]; /* one from a file often ends in a line break; libcurl copies it */
        text_format(token, sizeof token, "%.*s", (int)strcspn(address->token, "\r\n"), address->token);
        curl_easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, token);
    }
}

/* Anything but fitd's own error comes from a proxy in between, and may pass. The writer's lack of memory must
 * not be taken for the worker's. */
static status read_refusal(ctx *cx, long code, span body) {
    JSON_OWNED *error = NULL;
    if (json_parse(cx, body, &error) == OK && json_text(error, "error"))
        for (status s = E_MALFORMED; s <= E_INTERNAL; s++)
            if (text_equal(json_text(error, "code"), status_name(s)))
                return fail(cx, s == E_MEMORY ? E_TOO_LARGE : s, "The writer says: %s",
                            json_text(error, "error"));
    return fail(cx, code == 413 ? E_TOO_LARGE : E_BUSY, "The writer's address answered with status %ld.",
                code);
}

static status perform(ctx *cx, writer_client *c, const char *path, span body, long timeout, buffer *reply) {
    SCRATCH(tmp, cx);
    const char *base = c->address->url, *url;
    TRY(arena_format(cx, tmp, &url, "%s%s", base, path + (base[strlen(base) - 1] == '/')));
    CLEANUP(free_headers)
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/octet-stream");
    LOCK(&c->lock);
    if (!c->handle && !(c->handle = curl_easy_init()))
        return fail_out_of_memory(cx, KIB);
    curl_easy_reset(c->handle);
    set_connection(c->handle, c->address, timeout);
    curl_easy_setopt(c->handle, CURLOPT_URL, url);
    curl_easy_setopt(c->handle, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(c->handle, CURLOPT_WRITEDATA, reply);
    curl_easy_setopt(c->handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl_easy_setopt(c->handle, CURLOPT_XFERINFODATA, cx);
    curl_easy_setopt(c->handle, CURLOPT_NOPROGRESS, 0L);
    if (body.data) {
        curl_easy_setopt(c->handle, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(c->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
        curl_easy_setopt(c->handle, CURLOPT_POSTFIELDS, body.data);
    }
    reply->size = 0;
    CURLcode result = curl_easy_perform(c->handle);
    TRY(buffer_status(cx, reply));
    if (result != CURLE_OK) {
        TRY(ctx_poll(cx));
        return fail(cx, E_BUSY, "The writer cannot be reached: %s.", curl_easy_strerror(result));
    }
    long code = 0;
    curl_easy_getinfo(c->handle, CURLINFO_RESPONSE_CODE, &code);
    return code / 100 == 2 ? OK : read_refusal(cx, code, buffer_span(reply));
}

status writer_call(ctx *cx, writer_client *c, const char *path, span body, buffer *reply) {
    return perform(cx, c, path, body, 0, reply);
}

status writer_post(ctx *cx, writer_client *c, const char *path, arena *keep, cJSON **reply) {
    BUFFER(text, cx);
    TRY(perform(cx, c, path, span_of(""), BRIEF_SECONDS, &text));
    TRY(json_parse(cx, buffer_span(&text), reply));
    return json_keep(cx, keep, *reply);
}

status writer_insist(ctx *cx, writer_client *c, const char *path, span body, buffer *reply) {
    status result;
    while ((result = writer_call(cx, c, path, body, reply)) == E_BUSY)
        usleep(RETRY_MICROSECONDS);
    return result;
}

status writer_escape(ctx *cx, const char *text, arena *keep, const char **out) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    status result = escaped ? arena_format(cx, keep, out, "%s", escaped) : fail_out_of_memory(cx, KIB);
    curl_free(escaped);
    return result;
}
