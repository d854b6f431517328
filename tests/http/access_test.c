/* Tokens, scopes, the Origin and Host guards, CORS and TLS. */
#include <stdio.h>
#include <stdlib.h>

#include "api/routes.h"
#include "tests/support/serving.h"

#define PREDICTOR "predict-0123456789abcdef"
#define READER "read-0123456789abcdef"
#define WRITER "write-0123456789abcdef"
#define NEWCOMER "new-0123456789abcdef"
#define TOKENS "# the team\n\npredict " PREDICTOR " app\r\nread\t" READER "\nwrite " WRITER " Ada Lovelace\n"
#define PAGE "https://app.example"

static const char *file_holding(const char *text) {
    const char *path = format("%s/tokens", temporary_folder());
    write_file(path, span_of(text));
    return path;
}

static long status_with(fitd *d, const char *token, const char *method, const char *path) {
    d->token = token;
    return status_of(d, method, path);
}

static const char *example_path(const char *pattern) {
    const char *open = strchr(pattern, '{');
    return open ? format("%.*s9%s", (int)(open - pattern), pattern, example_path(strchr(open, '}') + 1))
                : pattern;
}

TEST(every_route_takes_its_scope_and_no_less) {
    fitd *d = fitd_start(LIST("--tokens", file_holding(format("%s\nworker %s\n", TOKENS, NEWCOMER))));
    const char *tokens[] = {NULL, NEWCOMER, PREDICTOR, READER, WRITER};
    for (const route *r = routes; r < routes + route_count; r++) {
        ck_assert_msg(r->scope == SCOPE_WRITE || !text_equal(r->method, "DELETE"), "%s", r->path);
        ck_assert_msg(r->scope >= SCOPE_READ || !strstr(r->path, "/datasets"), "%s", r->path);
        ck_assert_msg(r->scope > SCOPE_NONE || !span_starts(span_of(r->path), "/v1"), "%s", r->path);
        for (scope held = SCOPE_NONE; held <= SCOPE_WRITE; held++) {
            long code = status_with(d, tokens[held], r->method, example_path(r->path));
            bool allowed =
                r->scope == SCOPE_WORKER ? held == SCOPE_WORKER || held == SCOPE_WRITE : held >= r->scope;
            ck_assert_msg(allowed ? code != 401 && code != 403 && code < 500 : code == (held ? 403 : 401),
                          "%s %s gave %ld to %s", r->method, r->path, code, scope_names[held]);
        }
    }
}

TEST(only_the_whole_token_counts_and_none_is_logged) {
    fitd *d = fitd_make(LIST("--tokens", file_holding(TOKENS), "--log-level", "debug"));
    d->environment = LIST("FITD_TOKEN=" NEWCOMER "\n");
    ck_assert(fitd_launch(d));
    for (const char *const *wrong = LIST("write-0123456789abcde", format("%s0", WRITER), "write", ""); *wrong;
         wrong++)
        ck_assert_int_eq(status_with(d, *wrong, "GET", "/v1/models?name=" WRITER), 401);
    ck_assert_int_eq(status_with(d, NEWCOMER, "DELETE", "/v1/models/none@1"), 404);
    d->token = WRITER;
    with_iris(d);
    d->token = PREDICTOR;
    ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    ask(d, 403, "POST", "/v1/models/iris/predict", "{'dataset':'iris'}");
    fitd_stop(d);
    ASSERT_CONTAINS(fitd_log(d), "subject=iris@1 owner=Ada Lovelace\n");
    ASSERT_CONTAINS(fitd_log(d), "owner=FITD_TOKEN\n");
    ck_assert_ptr_null(strstr(fitd_log(d), "0123456789abcde"));
}

/* As Kubernetes updates a mounted Secret: the file is a link through a link to a folder. */
static void swap_in(const char *mount, const char *text) {
    const char *folder = temporary_folder();
    write_file(format("%s/tokens", folder), span_of(text));
    ck_assert_int_eq(symlink(folder, format("%s/..next", mount)), 0);
    ck_assert_int_eq(rename(format("%s/..next", mount), format("%s/..data", mount)), 0);
}

TEST(tokens_follow_their_file_and_a_broken_one_opens_nothing) {
    const char *mount = temporary_folder(), *path = format("%s/tokens", mount);
    swap_in(mount, TOKENS);
    ck_assert_int_eq(symlink("..data/tokens", path), 0);
    fitd *d = fitd_start(LIST("--tokens", path));
    ck_assert_int_eq(status_with(d, WRITER, "GET", "/v1/models"), 200);
    swap_in(mount, "read " NEWCOMER "\n");
    EVENTUALLY(status_with(d, WRITER, "GET", "/v1/models") == 401);
    ck_assert_int_eq(status_with(d, NEWCOMER, "GET", "/v1/models"), 200);

    swap_in(mount, WRITER " write\n");
    EVENTUALLY(series_value(d, "fitd_tokens_file_broken") == 1);
    ck_assert_int_eq(status_with(d, NULL, "GET", "/v1/models"), 401);
    ck_assert_int_eq(status_with(d, NEWCOMER, "GET", "/v1/models"), 200);
    ASSERT_CONTAINS(fitd_log(d), "line 1 must be SCOPE TOKEN");
    ck_assert_ptr_null(strstr(fitd_log(d), WRITER));

    write_file(path, span_of(""));
    EVENTUALLY(status_with(d, NEWCOMER, "GET", "/v1/models") == 401);
    ck_assert_int_eq(status_with(d, NULL, "GET", "/v1/models"), 401);
}

static void must_not_start(const char *const *flags, const char *reason) {
    fitd *d = fitd_make(flags);
    ck_assert(!fitd_launch(d));
    ASSERT_CONTAINS(fitd_log(d), reason);
    ck_assert_int_ne(access(d->folder, F_OK), 0);
}

TEST(unsafe_settings_stop_the_start) {
    must_not_start(LIST("--tokens", file_holding("# nobody\n")), "has no tokens");
    must_not_start(LIST("--tokens", file_holding("write\n")), "line 1 needs a token");
    must_not_start(LIST("--tokens", file_holding(TOKENS "read " WRITER)), "line 6 repeats");
    must_not_start(LIST("--tokens", temporary_folder()), "cannot read");
    must_not_start(LIST("--cors-origin", "*"), "needs a token");
    must_not_start(LIST("--cors-origin", PAGE "/path"), "is not an origin");
    must_not_start(LIST("--tls-cert", file_holding("x")), "needs both");
    must_not_start(LIST("--tls-cert", file_holding("x"), "--tls-key", file_holding("y")), "PEM");
}

static response get_with(fitd *d, const char *path, const char *header) {
    return send_request(d, "GET", path, (span){0}, LIST(header));
}

TEST(an_open_daemon_answers_no_other_site) {
    fitd *d = fitd_start(NULL);
    for (const char *const *h =
             LIST("Host: localhost", "Host: [::1]:80", "Host: 127.0.0.2:1", format("Origin: %s", d->url));
         *h; h++)
        ck_assert_msg(get_with(d, "/v1/models", *h).code == 200, "%s", *h);
    for (const char *const *h =
             LIST("Host: localhost.example", "Host: 127.0.0.1.example", "Host: [::1].example", "Origin: null",
                  "Origin: http://127.0.0.1:1", format("Origin: %s", PAGE));
         *h; h++)
        ck_assert_msg(get_with(d, "/v1/models", *h).code == 403, "%s", *h);
}

TEST(listed_origins_can_read_every_answer) {
    fitd *d = fitd_start(LIST("--tokens", file_holding(TOKENS), "--cors-origin", format("%s/", PAGE),
                              "--cors-origin", "http://b.example"));
    response preflight = send_request(d, "OPTIONS", "/v1/models", (span){0},
                                      LIST("Origin: " PAGE, "Access-Control-Request-Method: POST",
                                           "Access-Control-Request-Headers: authorization,idempotency-key"));
    ck_assert_int_eq(preflight.code, 204);
    ck_assert_pstr_eq(header_of(preflight, "Access-Control-Allow-Headers"), "authorization,idempotency-key");
    ASSERT_CONTAINS(header_of(preflight, "Access-Control-Allow-Methods"), "DELETE");
    for (const char *const *path = LIST("/healthz", "/v1/models", "/nowhere", "/%ff"); *path; path++) {
        response r = get_with(d, *path, "Origin: " PAGE);
        ck_assert_pstr_eq(header_of(r, "Access-Control-Allow-Origin"), PAGE);
        ck_assert_pstr_eq(header_of(r, "Vary"), "Origin");
    }
    ck_assert_int_eq(get_with(d, "/healthz", "Origin: http://b.example").code, 200);
    response foreign = get_with(d, "/healthz", "Origin: " PAGE ".example");
    ck_assert_int_eq(foreign.code, 403);
    ck_assert_ptr_null(header_of(foreign, "Access-Control-Allow-Origin"));
}

TEST(a_certificate_turns_on_https) {
    const char *home = temporary_folder(), *certificate = format("%s/cert", home),
               *key = format("%s/key", home);
    ck_assert_int_eq(
        system(format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fitd "
                      "-addext subjectAltName=IP:127.0.0.1 -out %s -keyout %s 2>/dev/null",
                      certificate, key)),
        0);
    fitd *d = fitd_start(LIST("--tls-cert", certificate, "--tls-key", key));
    ASSERT_CONTAINS(d->url, "https://");
    ck_assert_int_eq(system(format("curl -fsS --noproxy '*' --cacert %s -o %s/reply --data-binary "
                                   "@core/data/samples/breast_cancer.csv %s/v1/datasets",
                                   certificate, home, d->url)),
                     0);
    ASSERT_CLOSE(number_at(parse(read_file(format("%s/reply", home)).data), "rows"), 569, 0);
    ck_assert_ptr_null(strstr(send_raw(d, "GET /healthz HTTP/1.0\r\n\r\n"), "200"));
}
