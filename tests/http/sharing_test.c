/* One user's heavy work beside another's light work, in the real daemon. */
#include "tests/support/faults.h"

#define TINY_JOB "{'dataset':'iris','target':'species','estimator':'GaussianNB'}"
#define FOREST "'dataset':'table','target':'y','estimator':'ExtraTreesRegressor'"
#define ONE_ROW "{'rows':[[0,0,0,0]]}"

static const char *submit(fitd *d, const char *path, const char *request) {
    return format("/v1/jobs/%s", text_at(ask(d, 202, "POST", path, request), "id"));
}

static int begin_post(const fitd *d, const char *path, const char *body) {
    return begin_raw(
        d, format("POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s",
                  path, strlen(body), body));
}

static fitd *with_table(fitd *d, size_t bytes) {
    upload(d, "name=table", noise_table(bytes));
    return d;
}

/* The table is so small that the forest ends within its trial even under a sanitizer on a busy machine. */
TEST(a_small_job_passes_endless_ones_and_gets_the_same_model) {
    fitd *d = with_table(with_iris(fitd_start(LIST("--workers", "1"))), 10 * KIB);
    const char *forest = "{" FOREST ",'params':{'n_estimators':10}}";
    const cJSON *quiet = train(d, forest);
    const char *endless = start_endless_job(d);
    for (size_t i = 0; i < 6; i++)
        submit(d, "/v1/analyses",
               "{'kind':'search','dataset':'noise','target':'y','estimator':'SGDRegressor',"
               "'params':{'max_iter':1e9,'tol':null},'grid':{'alpha':[0.1,0.2]}}");
    train(d, TINY_JOB);
    ck_assert_str_eq(json_string(at(train(d, forest), "metrics")), json_string(at(quiet, "metrics")));
    ck_assert(job_is(d, endless, "running"));
    ask(d, 200, "POST", format("%s/cancel", endless), NULL);
}

TEST(slow_evaluations_hold_up_nothing_else_and_end_with_their_clients) {
    fitd *d = with_table(with_iris(fitd_start(LIST("--workers", "1"))), 2 * MIB);
    train(d, "{'name':'slow','dataset':'table','target':'y','estimator':'SVR','params':{'max_iter':8000}}");
    int callers[40];
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        callers[i] = begin_raw(
            d, "GET /v1/models/slow/boundary?x=a&y=b&resolution=500 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    EVENTUALLY(series_value(d, "fitd_http_requests_waiting") > 30);
    upload_sample(d, "wave");
    ask(d, 200, "POST", "/v1/models/iris/predict", "{'dataset':'iris'}");
    get(d, "/v1/models/iris/confusion");
    get(d, "/v2/models/iris");
    ck_assert_uint_gt((size_t)series_value(d, "fitd_http_requests_waiting"), COUNT_OF(callers) / 2);
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        close(callers[i]);
    EVENTUALLY(series_value(d, "fitd_http_requests_waiting") == 0);
}

TEST(an_evaluation_that_would_take_too_long_is_refused_at_once) {
    fitd *d = with_table(fitd_start(LIST("--workers", "1")), 2 * MIB);
    train(d, "{'name':'slow','dataset':'table','target':'y','estimator':'SVR','params':{'max_iter':8000}}");
    const cJSON *refusal =
        ask(d, 413, "GET", "/v1/models/slow/importance?on=train&n_repeats=100&max_rows=20000", NULL);
    ASSERT_CONTAINS(text_at(refusal, "error"), "max_rows");
}

/* Each of these models takes about a third of 32 MiB, and twice that while it loads. */
static fitd *with_large_models(size_t count) {
    fitd *d = with_table(fitd_start(NULL), 600 * KIB);
    for (size_t i = 0; i < count; i++)
        train(d, format("{'name':'m%zu'," FOREST ",'params':{'n_estimators':40}}", i));
    fitd_stop(d);
    static const char *const small[] = {"--memory", "32M", NULL};
    d->flags = small;
    ck_assert(fitd_launch(d));
    return d;
}

TEST(requests_that_fit_alone_wait_their_turn) {
    fitd *d = with_large_models(4);
    int callers[12];
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        callers[i] = begin_post(d, format("/v1/models/m%zu/predict", i % 4), quoted(ONE_ROW));
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        ASSERT_CONTAINS(finish_raw(callers[i]), "HTTP/1.1 200");
}

static const char *wide_table(size_t columns) {
    BUFFER(csv, test_cx);
    for (size_t row = 0; row < 5; row++)
        for (size_t j = 0; j < columns; j++)
            buffer_format(&csv, "%s%zu%c", row ? "" : "gene", row + j, j + 1 < columns ? ',' : '\n');
    return keep_contents(&csv).data;
}

LOOP_TEST(a_request_that_can_never_fit_evicts_nothing, 2) {
    fitd *d = with_table(fitd_start(LIST("--memory", "32M")), 8 * MIB);
    upload(d, "name=wide", span_of(wide_table(1000)));
    train(d, "{'name':'wide','dataset':'wide','target':'gene0','estimator':'Ridge'}");
    BUFFER(rows, test_cx);
    for (size_t i = 0; i < (_i ? 30000 : 4150); i++)
        buffer_text(&rows, i ? ",{}" : "{'rows':[{'gene1':1}");
    double cached = series_value(d, "fitd_memory_used_bytes");
    ask(d, 413, "POST", "/v1/models/wide/predict", format("%s]}", buffer_string(&rows)));
    ck_assert_double_gt(series_value(d, "fitd_memory_used_bytes"), cached - MIB / 2.0);
}

/* The inputs would fit after an eviction, and so would the outputs, but not both. */
TEST(a_prediction_whose_parts_fit_only_one_at_a_time_evicts_nothing) {
    enum { WIDTH = 100, ROWS = 30000 };
    fitd *d = with_table(fitd_start(LIST("--memory", "48M")), 16 * MIB);
    BUFFER(csv, test_cx);
    for (size_t row = 0; row <= WIDTH; row++)
        for (size_t j = 0; j <= WIDTH; j++)
            buffer_format(&csv, "%s%zu%c", row ? "" : "x", row + j, j < WIDTH ? ',' : '\n');
    upload(d, "name=classes", buffer_span(&csv));
    train(d, "{'name':'m','dataset':'classes','target':'x0','task':'classification',"
             "'estimator':'DecisionTreeClassifier','split':{'test_size':0}}");
    BUFFER(rows, test_cx);
    for (size_t i = 0; i < ROWS; i++)
        buffer_text(&rows, i ? ",{}" : "{'rows':[{'x1':1}");
    double cached = series_value(d, "fitd_memory_used_bytes");
    ask(d, 413, "POST", "/v1/models/m/predict?bad_rows=null", format("%s]}", buffer_string(&rows)));
    ck_assert_double_gt(series_value(d, "fitd_memory_used_bytes"), cached - MIB / 2.0);
}

TEST(a_budget_too_small_to_keep_is_refused) {
    fitd *d = fitd_make(LIST("--memory", "16M", "--workers", "2"));
    ck_assert(!fitd_launch(d));
    ASSERT_CONTAINS(fitd_log(d), "at least 32M");
}

#define ADA "ada-0123456789abcdef"
#define BOB "bob-0123456789abcdef"
#define ENDLESS                                                                                              \
    "{'dataset':'table','target':'y','estimator':'SGDRegressor','params':{'max_iter':1e9,'tol':null}}"

/* If the jobs came back with one owner, the newer ones would get the trials and the spare place, and Bob's
 * would wait for ever. */
TEST(owners_keep_their_shares_after_a_restart) {
    const char *tokens = format("%s/tokens", temporary_folder());
    write_file(tokens, span_of("write " ADA " ada\nwrite " BOB "\n"));
    fitd *d = fitd_start(LIST("--workers", "1", "--tokens", tokens));
    d->token = ADA;
    with_table(d, 20 * KIB);
    const char *first = submit(d, "/v1/models", ENDLESS);
    d->token = BOB;
    const char *bobs = submit(d, "/v1/models", ENDLESS);
    d->token = ADA;
    for (size_t i = 0; i < 8; i++)
        submit(d, "/v1/models", ENDLESS);
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    EVENTUALLY(job_is(d, first, "running") && job_is(d, bobs, "running"));
    ck_assert_ptr_null(strstr(json_string(at(get(d, bobs), "request")), "owner"));
}

TEST(wide_tables_are_listed_in_pages_and_within_resident_memory) {
    enum { TABLES = 8, MEMORY_MIB = 64 };
    fitd *d = fitd_start(LIST("--memory", "64M"));
    const char *wide = wide_table(15000);
    int callers[TABLES];
    for (size_t i = 0; i < TABLES; i++)
        callers[i] = begin_post(d, "/v1/datasets", wide);
    size_t stored = 0, listed = 0, pages = 0;
    for (size_t i = 0; i < TABLES; i++) {
        const char *reply = finish_raw(callers[i]);
        ck_assert_msg(strstr(reply, "HTTP/1.1 201") || strstr(reply, "Retry-After"), "%.600s", reply);
        stored += strstr(reply, "HTTP/1.1 201") != NULL;
    }
    for (const char *cursor = "0"; cursor; pages++) {
        const cJSON *page = get(d, format("/v1/datasets?cursor=%s", cursor));
        listed += count_at(page, "items");
        cursor = json_text(page, "next");
    }
    ck_assert_uint_eq(listed, stored);
    ck_assert(SANITIZED || pages > 1);
    ck_assert(SANITIZED || process_bytes(d, "VmHWM") < MEMORY_MIB * MIB * 4 / 3);
}

TEST(a_filter_by_many_absent_ids_names_a_few_and_counts_the_rest) {
    fitd *d = fitd_start(NULL);
    BUFFER(csv, test_cx);
    BUFFER(ids, test_cx);
    buffer_text(&csv, "id,x\n");
    for (size_t i = 0; i < 20000; i++) {
        buffer_format(&csv, "u%zu,1\n", i);
        buffer_format(&ids, "%s'U%zu'", i ? "," : "", i + 10000);
    }
    upload(d, "name=people", buffer_span(&csv));
    const cJSON *kept =
        ask(d, 201, "POST", "/v1/datasets/people/transform",
            format("{'filter':[{'column':'id','op':'in','value':[%s]}]}", buffer_string(&ids)));
    ck_assert_double_eq(number_at(kept, "rows"), 10000);
    ASSERT_CONTAINS(json_string(at(kept, "warnings")), "9990 more levels");
}
