/* The server itself: methods, framing, slow and vanishing clients, caps, and stopping. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "tests/support/serving.h"

#define HEAD_END "Host: localhost\r\nConnection: close\r\n\r\n"
#define UPLOAD "POST /v1/datasets HTTP/1.1\r\n"

TEST(head_options_and_wrong_methods) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "iris");
    response whole = send_request(d, "GET", "/v1/datasets/iris", (span){0}, NULL);
    response head = send_request(d, "HEAD", "/v1/datasets/iris", (span){0}, NULL);
    ck_assert_pstr_eq(header_of(head, "Content-Length"), format("%zu", whole.body.size));
    const char *stream = send_raw(d, "HEAD /v1/datasets/iris/rows HTTP/1.1\r\nAccept: text/csv\r\n" HEAD_END);
    ASSERT_CONTAINS(stream, "text/csv");
    ck_assert_str_eq(strstr(stream, "\r\n\r\n"), "\r\n\r\n");
    for (const char *const *method = LIST("OPTIONS", "PUT"); *method; method++) {
        response r = send_request(d, *method, "/v1/datasets/iris", (span){0}, NULL);
        ck_assert_int_eq(r.code, text_equal(*method, "PUT") ? 405 : 204);
        ck_assert_pstr_eq(header_of(r, "Allow"), "GET, HEAD, DELETE, OPTIONS");
    }
    ck_assert_int_eq(status_of(d, "OPTIONS", "/nowhere"), 404);
    ck_assert_int_eq(status_of(d, "GET", "/v1/datasets/iris%2Frows"), 404);
    ck_assert_int_eq(status_of(d, "GET", "/v1/datasets/iris%00x"), 400);
}

TEST(ambiguous_framing_is_refused_and_ends_the_connection) {
    fitd *d = fitd_start(NULL);
    for (const char *const *headers =
             LIST("Content-Length: 4\r\nContent-Length: 5", "Content-Length: 4\r\nTransfer-Encoding: chunked",
                  "Transfer-Encoding: gzip, chunked", "Content-Length : 4", "Host: localhost");
         *headers; headers++)
        ASSERT_CONTAINS(send_raw(d, format(UPLOAD "Host: localhost\r\n%s\r\n\r\n", *headers)),
                        "HTTP/1.1 400");
    ASSERT_CONTAINS(
        send_raw(d, UPLOAD "Transfer-Encoding: chunked\r\n" HEAD_END "4\r\nx\n1\n\r\n2\r\n2\n\r\n0\r\n\r\n"),
        "\"rows\":2");
}

TEST(a_body_past_the_limit_gets_its_413) {
    fitd *d = fitd_start(LIST("--max-upload", "8"));
    ASSERT_CONTAINS(send_raw(d, UPLOAD "Content-Length: 9\r\nExpect: 100-continue\r\n" HEAD_END),
                    "HTTP/1.1 413");
    ASSERT_CONTAINS(
        send_raw(d, UPLOAD "Transfer-Encoding: chunked\r\n" HEAD_END "9\r\nx\n1\n2\n345\r\n0\r\n\r\n"),
        "HTTP/1.1 413");
    ck_assert_int_eq(
        send_request(d, "POST", "/v1/datasets", (span){NEW(char, MIB), MIB}, LIST("Expect:")).code, 413);
}

/* Returns once the daemon has taken the head, and waits for a body of `size` bytes. */
static int begin_upload(const fitd *d, size_t size) {
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    int connection =
        begin_raw(d, format(UPLOAD "Content-Length: %zu\r\nExpect: 100-continue\r\n" HEAD_END, size));
    char reply[sizeof go_on] = "";
    recv(connection, reply, strlen(go_on), MSG_WAITALL);
    ck_assert_str_eq(reply, go_on);
    return connection;
}

/* Sends one more byte, and says whether the daemon has hung up. */
static bool cut_off(int connection) {
    return send(connection, "1", 1, MSG_NOSIGNAL) < 0 ||
           poll(&(struct pollfd){.fd = connection, .events = POLLRDHUP}, 1, 0) > 0;
}

static void assert_uploads_left_nothing(fitd *d) {
    EVENTUALLY(series_value(d, "fitd_http_connections") == 1);
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets"), "items"), 0);
}

TEST(clients_that_dribble_are_cut_off) {
    fitd *d = fitd_start(LIST("--client-timeout", "1"));
    int silent = connect_to(d), slow_head = begin_raw(d, "GET /healthz HTTP/1.1\r\nX-Slow: "),
        slow_body = begin_raw(d, UPLOAD "Content-Length: 100000\r\n" HEAD_END);
    EVENTUALLY(cut_off(slow_head) + cut_off(slow_body) == 2);
    ck_assert_str_eq(finish_raw(silent), "");
    assert_uploads_left_nothing(d);
}

TEST(a_client_that_vanishes_holds_nothing) {
    fitd *d = fitd_start(NULL);
    int vanishing = begin_upload(d, 9000000);
    send_more(vanishing, "x\n1\n");
    close(vanishing);
    assert_uploads_left_nothing(d);
    EVENTUALLY(series_value(d, "fitd_http_requests_total{method='POST',route='/v1/datasets',code='499'}") ==
               1);
}

TEST(connections_past_the_cap_get_a_503_and_the_rest_go_on) {
    fitd *d = fitd_start(LIST("--max-connections", "2"));
    get(d, "/healthz");
    int second = connect_to(d);
    EVENTUALLY(series_value(d, "fitd_http_connections") == 2);
    const char *refusal = send_raw(d, "GET /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n");
    ASSERT_CONTAINS(refusal, "HTTP/1.1 503");
    ASSERT_CONTAINS(refusal, "Retry-After: 1");
    ASSERT_CONTAINS(send_raw(d, "GET /healthz HTTP/1.1\r\n" HEAD_END), "HTTP/1.1 200");
    get(d, "/v1/models");
    close(second);
    EVENTUALLY(strstr(send_raw(d, "GET /v1/models HTTP/1.1\r\n" HEAD_END), "HTTP/1.1 200"));
}

TEST(waiting_requests_are_capped_and_end_when_their_clients_go) {
    fitd *d = with_iris(fitd_start(LIST("--max-connections", "8", "--workers", "1")));
    const char *job = start_endless_job(d);
    int waiting[6];
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        waiting[i] = begin_raw(d, format("GET %s?wait=3600 HTTP/1.1\r\n" HEAD_END, job));
    EVENTUALLY(series_value(d, "fitd_http_requests_waiting") == 6);
    ck_assert_int_eq(status_of(d, "GET", format("%s?wait=3600", job)), 503);
    ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    for (size_t i = 0; i < COUNT_OF(waiting); i++)
        close(waiting[i]);
    EVENTUALLY(series_value(d, "fitd_http_requests_waiting") == 0);
    ck_assert(job_is(d, job, "running"));
}

static void wait_for_clean_exit(fitd *d) {
    int ending;
    ck_assert_int_eq(waitpid(d->pid, &ending, 0), d->pid);
    d->pid = 0;
    ck_assert_msg(ending == 0, "%s", fitd_log(d));
}

TEST(sigterm_finishes_requests_and_leaves_jobs_to_run_again) {
    fitd *d = with_iris(fitd_start(LIST("--workers", "1")));
    const char *endless = start_endless_job(d);
    const char *behind = text_at(ask(d, 202, "POST", "/v1/models", IRIS_TRAINING), "id");
    int uploading = begin_upload(d, 4);
    int waiting = begin_raw(d, format("GET %s?wait=3600 HTTP/1.1\r\n" HEAD_END, endless));
    EVENTUALLY(series_value(d, "fitd_http_requests_waiting") == 1);
    kill(d->pid, SIGTERM);
    EVENTUALLY(status_of(d, "GET", "/readyz") == 503);
    get(d, "/healthz");
    ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    ASSERT_CONTAINS(finish_raw(waiting), "The daemon is stopping");
    send_more(uploading, "x\n1\n");
    ASSERT_CONTAINS(finish_raw(uploading), "HTTP/1.1 201");
    wait_for_clean_exit(d);

    ck_assert(fitd_launch(d));
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets"), "items"), 3);
    ask(d, 200, "POST", format("%s/cancel", endless), NULL);
    ck_assert_str_eq(text_at(get(d, format("/v1/jobs/%s/result?wait=50", behind)), "id"), "iris@2");
}

TEST(a_stop_delay_keeps_an_idle_daemon_serving) {
    fitd *d = fitd_start(LIST("--stop-delay", "600"));
    kill(d->pid, SIGTERM);
    EVENTUALLY(status_of(d, "GET", "/readyz") == 503);
    get(d, "/v1/models");
    fitd_kill(d);
}
