/* Serving the console's files. tests/console drives the console itself. */
#include "tests/support/client.h"

/* The files are no part of the API, so they are fetched without the check against OpenAPI. */
static const char *fetch(const fitd *d, const char *method_and_path, const char *header) {
    return send_raw(
        d, format("%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n%s\r\n", method_and_path, header));
}

static const char *body_of(const char *reply) {
    return strstr(reply, "\r\n\r\n") + 4;
}

static const char *tag_of(const char *reply) {
    return header_of((response){.headers = reply}, "ETag");
}

TEST(the_console_needs_no_token_and_is_locked_down) {
    fitd *d = fitd_make(NULL);
    d->environment = LIST("FITD_TOKEN=0123456789abcdef0123456789abcdef");
    ck_assert(fitd_launch(d));
    ASSERT_CONTAINS(fetch(d, "GET /v1/models", ""), "HTTP/1.1 401");
    const char *page = fetch(d, "GET /?from=bookmark", "");
    for (const char *const *part =
             LIST("HTTP/1.1 200", "Content-Type: text/html", "X-Content-Type-Options: nosniff",
                  "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self';",
                  "frame-ancestors 'none'", "X-Frame-Options: DENY", "Cache-Control: no-cache");
         *part; part++)
        ASSERT_CONTAINS(page, *part);
    ck_assert(text_equal(body_of(page), read_file("server/console/index.html").data));
}

TEST(console_files_come_whole_with_their_types) {
    fitd *d = fitd_start(NULL);
    const char *script = fetch(d, "GET /console/lib/api.js", "");
    ASSERT_CONTAINS(script, "Content-Type: text/javascript");
    ck_assert(text_equal(body_of(script), read_file("server/console/lib/api.js").data));
    ASSERT_CONTAINS(fetch(d, "GET /console/styles/base.css", ""), "Content-Type: text/css");
    ASSERT_CONTAINS(fetch(d, "HEAD /console/chart.min.js", ""), "HTTP/1.1 200");
    ASSERT_CONTAINS(fetch(d, "GET /console/copyright", ""), "Chart.js Contributors");
    for (const char *const *path =
             LIST("", "/lib", "/api.js", "/lib/api.js/more", "/lib%2Fapi.js", "/../Makefile", "/index.html");
         *path; path++)
        ASSERT_CONTAINS(fetch(d, format("GET /console%s", *path), ""), "HTTP/1.1 404");
}

TEST(an_unchanged_console_file_is_not_sent_again) {
    fitd *d = fitd_start(NULL);
    const char *condition = format("If-None-Match: \"other\", W/%s\r\n", tag_of(fetch(d, "GET /", "")));
    const char *again = fetch(d, "GET /", condition);
    ASSERT_CONTAINS(again, "HTTP/1.1 304");
    ck_assert_str_eq(body_of(again), "");
    ASSERT_CONTAINS(fetch(d, "GET /console/main.js", condition), "HTTP/1.1 200");
}
