/* Reads a request's path, query and framing. */
#include <stdlib.h>

#include "server/request.h"

enum { MAX_QUERY_ITEMS = 64 };

static status decode(exchange *ex, span encoded, const char **out) {
    TRY(arena_text(&ex->cx, &ex->memory, encoded.data, encoded.size, out));
    size_t size = MHD_http_unescape((char *)*out);
    if (text_valid_length((span){*out, size}) < size)
        return fail(&ex->cx, E_MALFORMED, "The URL is not UTF-8 text once decoded.");
    return OK;
}

/* A server must also take the absolute form that is sent to proxies (RFC 9112, section 3.2.2). */
static const char *path_of(const char *target) {
    if (target[0] == '/' ||
        (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0))
        return target;
    const char *path = strchr(strstr(target, "://") + 3, '/');
    return path ? path : "/";
}

static status split_path(exchange *ex, const char *path) {
    if (path[0] != '/')
        return fail(&ex->cx, E_MALFORMED, "The path must start with a slash.");
    span rest = span_of(path + 1), segment;
    rest.size -= rest.size && rest.data[rest.size - 1] == '/';
    while (span_split(&rest, '/', &segment)) {
        if (ex->segment_count == MAX_SEGMENTS)
            return fail(&ex->cx, E_NOT_FOUND, "There is no such route: the path is too deep.");
        TRY(decode(ex, segment, &ex->segments[ex->segment_count++]));
    }
    return OK;
}

typedef struct {
    exchange *ex;
    status result;
    size_t query_items, length_headers, coding_headers, host_headers;
    const char *length, *coding;
} head_reader;

static status add_query_item(head_reader *h, const char *key, const char *value) {
    exchange *ex = h->ex;
    if (++h->query_items > MAX_QUERY_ITEMS)
        return fail(&ex->cx, E_MALFORMED, "The query has more than %d items.", MAX_QUERY_ITEMS);
    if (!ex->query_text)
        TRY(json_keep(&ex->cx, &ex->memory, ex->query_text = cJSON_CreateObject()));
    TRY(decode(ex, span_of(key), &key));
    TRY(decode(ex, span_of(value ? value : ""), &value));
    json_add(ex->query_text, key, cJSON_CreateString(value));
    return OK;
}

static enum MHD_Result read_item(void *argument, enum MHD_ValueKind kind, const char *key,
                                 const char *value) {
    head_reader *h = argument;
    if (kind == MHD_GET_ARGUMENT_KIND && *key) {
        h->result = add_query_item(h, key, value);
    } else if (kind == MHD_HEADER_KIND && strpbrk(key, " \t")) {
        h->result =
            fail(&h->ex->cx, E_MALFORMED, "A header's name holds white space. Put a colon right after it.");
    } else if (kind == MHD_HEADER_KIND && strcasecmp(key, "Host") == 0 && h->host_headers++) {
        h->result = fail(&h->ex->cx, E_MALFORMED, "There are two Host headers. Send one.");
    } else if (kind == MHD_HEADER_KIND && strcasecmp(key, "Content-Length") == 0) {
        h->length_headers++;
        h->length = value;
    } else if (kind == MHD_HEADER_KIND && strcasecmp(key, "Transfer-Encoding") == 0) {
        h->coding_headers++;
        h->coding = value;
    }
    return h->result == OK ? MHD_YES : MHD_NO;
}

status request_read_head(request *r, size_t *announced) {
    exchange *ex = &r->exchange;
    head_reader h = {.ex = ex};
    r->path = path_of(r->path);
    MHD_get_connection_values(r->connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, read_item, &h);
    TRY(h.result);
    /* A proxy in front might settle the ambiguity the other way, and mistake where requests end. */
    if (h.length_headers + h.coding_headers > 1 || (h.coding && strcasecmp(h.coding, "chunked") != 0))
        return fail(&ex->cx, E_MALFORMED,
                    "Send one Content-Length, or \"Transfer-Encoding: chunked\", and not both.");
    *announced = h.length ? strtoull(h.length, NULL, 10) : 0;
    return split_path(ex, r->path);
}
