#include "server/console.h"

#include <inttypes.h>
#include <xxhash.h>

#include "api/routes.h"
#include "core/base/embedded.h"

extern const embedded_file embedded_console[];

/* Trusted Types, with no policy allowed, makes the browser refuse to turn any string into markup. */
static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

static const char *media_type(const char *name) {
    static const struct {
        const char *extension, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(strrchr(name, '.'), types[i].extension))
            return types[i].type;
    return "text/plain; charset=utf-8";
}

static bool is_root(const exchange *ex) {
    return ex->segment_count == 0 || (ex->segment_count == 1 && !*ex->segments[0]);
}

/* The page's links are relative, so it works only at the root. */
static bool is_asked_for(const exchange *ex, const char *name) {
    if (text_equal(name, "index.html"))
        return is_root(ex);
    size_t matched = 1;
    span part;
    for (span rest = span_of(name); span_split(&rest, '/', &part); matched++)
        if (matched >= ex->segment_count || !span_is(part, ex->segments[matched]))
            return false;
    return matched == ex->segment_count;
}

/* A browser asks again on each load, so a new binary's files are never mixed with an old one's. */
static status send_file(exchange *ex, const embedded_file *file) {
    const char *tag, *held = ex->header(ex, "If-None-Match");
    TRY(arena_format(&ex->cx, &ex->memory, &tag, "\"%016" PRIx64 "\"",
                     XXH3_64bits(file->contents.data, file->contents.size)));
    reply_header(ex, "ETag", tag);
    reply_header(ex, "Cache-Control", "no-cache");
    reply_header(ex, "Content-Security-Policy", POLICY);
    reply_header(ex, "X-Frame-Options", "DENY");
    reply_header(ex, "Referrer-Policy", "same-origin");
    ex->code = held && strstr(held, tag) ? 304 : 200;
    ex->content_type = media_type(file->name);
    /* libmicrohttpd sends a 304 with this length and no body. */
    buffer_add(&ex->reply, file->contents.data, file->contents.size);
    return OK;
}

static status serve(exchange *ex) {
    for (const embedded_file *file = embedded_console; file->name; file++)
        if (is_asked_for(ex, file->name))
            return send_file(ex, file);
    return fail(&ex->cx, E_NOT_FOUND, "The console has no such file. Its page is at /.");
}

bool console_route(exchange *ex) {
    static const endpoint files = {.handle = serve, .is_quick = always_quick};
    static const route to_files = {"GET", "/console", SCOPE_NONE, &files};
    if ((!is_root(ex) && !text_equal(ex->segments[0], "console")) ||
        (!text_equal(ex->method, "GET") && !text_equal(ex->method, "HEAD")))
        return false;
    ex->route = &to_files;
    return true;
}
