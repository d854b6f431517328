/* Logs, request ids and /metrics. */
#include "tests/support/serving.h"

static const char *id_given_for(fitd *d, const char *path, const char *header) {
    return header_of(send_request(d, "GET", path, (span){0}, LIST(header)), "X-Request-Id");
}

TEST(json_logs_carry_request_ids_and_stay_json) {
    fitd *d = with_iris(fitd_start(LIST("--log-format", "json")));
    ck_assert_pstr_eq(id_given_for(d, "/v1/models/none", "X-Request-Id: trace-7"), "trace-7");
    ck_assert_pstr_eq(id_given_for(d, "/healthz", "X-Request-Id: a\"b \x1b[0m"), "a_b___0m");
    ck_assert_uint_eq(strlen(id_given_for(d, "/healthz", format("X-Request-Id: %0999d", 1))), 128);
    ck_assert_str_ne(id_given_for(d, "/healthz", NULL), id_given_for(d, "/healthz", NULL));
    send_raw(d, "GET /\"\\\x1b\xc2\x9b\xff HTTP/1.0\r\n\r\n");
    fitd_stop(d);
    const cJSON *traced = NULL;
    span line;
    for (span rest = span_of(fitd_log(d)); span_split(&rest, '\n', &line) && line.size;) {
        const cJSON *event = parse(format("%.*s", (int)line.size, line.data));
        ck_assert_ptr_null(strpbrk(text_at(event, "message"), "\x1b\x9b"));
        traced = text_equal(json_text(event, "request_id"), "trace-7") ? event : traced;
    }
    ck_assert_str_eq(text_at(traced, "path"), "/v1/models/none");
    ASSERT_CLOSE(number_at(traced, "status"), 404, 0);
}

TEST(metrics_count_requests_and_jobs_under_fixed_labels) {
    fitd *d = with_iris(fitd_start(LIST("--workers", "1", "--memory", "1G")));
    for (int i = 0; i < 3; i++) {
        ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
        ask(d, 404, "POST", format("/v1/models/stray%d/predict", i), ONE_FLOWER);
        ask(d, 404, format("STRAY%d", i), format("/stray%d", i), NULL);
    }
#define PREDICT "method='POST',route='/v1/models/{ref}/predict'"
    ASSERT_CLOSE(series_value(d, "fitd_http_requests_total{" PREDICT ",code='200'}"), 3, 0);
    ASSERT_CLOSE(series_value(d, "fitd_http_request_duration_seconds_bucket{" PREDICT ",le='+Inf'}"), 6, 0);
    ASSERT_CLOSE(series_value(d, "fitd_http_requests_total{method='other',route='other',code='404'}"), 3, 0);
    ck_assert_ptr_null(strcasestr(send_request(d, "GET", "/metrics", (span){0}, NULL).body.data, "stray"));

    const char *endless = start_endless_job(d);
    ask(d, 202, "POST", "/v1/models", IRIS_TRAINING);
    ASSERT_CLOSE(series_value(d, "fitd_jobs{status='running'}"), 1, 0);
    ASSERT_CLOSE(series_value(d, "fitd_jobs{status='queued'}"), 1, 0);
    ck_assert(series_value(d, "fitd_job_queue_oldest_seconds") > 0);
    ask(d, 200, "POST", format("%s/cancel", endless), NULL);
    EVENTUALLY(series_value(d, "fitd_jobs_finished_total{status='succeeded'}") == 2);
    ASSERT_CLOSE(series_value(d, "fitd_jobs_finished_total{status='cancelled'}"), 1, 0);
    ASSERT_CLOSE(series_value(d, "fitd_memory_limit_bytes"), (double)GIB, 0);
    ck_assert(series_value(d, "fitd_memory_used_bytes") > 0 &&
              series_value(d, "process_resident_memory_bytes") > 0);
}
