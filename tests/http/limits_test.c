/* The limits of docs/limits.md on tables, documents and jobs. server_test.c has those on clients. */
#define ZLIB_CONST
#include <zlib.h>

#include "tests/support/faults.h"

static const size_t BUDGET = 128 * MIB, BESIDE_THE_BUDGET = 64 * MIB;

/* Not a measure of speed: it only tells a refusal from doing the work. */
static const double MOST_CPU_SECONDS = 5;

static fitd *start_small(void) {
    static const char *const flags[] = {"--memory", "128M", "--max-upload", "32M", "--workers", "1", NULL};
    return fitd_start(flags);
}

/* `count` items with commas between, in each of which a # stands for its number. */
static const char *repeated(const char *item, size_t count) {
    BUFFER(text, test_cx);
    for (size_t i = 1; i <= count; i++) {
        for (const char *at = item; *at; at++)
            *at == '#' ? buffer_number(&text, (double)i) : buffer_char(&text, *at);
        buffer_add(&text, ",", i < count && !strchr(item, '\n'));
    }
    return format("%s", buffer_string(&text));
}

static const char *run_of(char c, size_t count) {
    return memset(NEW(char, count + 1), c, count);
}

static void assert_bounded(const fitd *d, double cpu_before) {
    if (SANITIZED)
        return;
    ck_assert_double_lt(request_cpu_seconds(d) - cpu_before, MOST_CPU_SECONDS);
    ck_assert_uint_lt(process_bytes(d, "VmHWM"), BUDGET + BESIDE_THE_BUDGET);
}

static void answers_bytes(fitd *d, long code, const char *path, span body, const char *saying) {
    double cpu = request_cpu_seconds(d);
    response r = send_request(d, "POST", path, body, NULL);
    ck_assert_msg(r.code == code && strstr(r.body.data, saying), "Not %ld, \"%s\": %ld %.600s", code, saying,
                  r.code, r.body.data);
    assert_bounded(d, cpu);
}

static void answers(fitd *d, long code, const char *path, const char *body, const char *saying) {
    answers_bytes(d, code, path, span_of(quoted("%s", body)), saying);
}

/* Gzip members may be joined, so this unpacks to `mebibytes`. */
static span gzip_bomb(size_t mebibytes) {
    enum { GZIP_WINDOW = 31, MEMBER_ROOM = 8192 };
    char *bomb = NEW(char, mebibytes * MEMBER_ROOM);
    z_stream stream = {.next_in = (const Bytef *)run_of('\n', MIB),
                       .avail_in = MIB,
                       .next_out = (Bytef *)bomb,
                       .avail_out = MEMBER_ROOM};
    deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    for (size_t i = 1; i < mebibytes; i++)
        memcpy(bomb + i * stream.total_out, bomb, stream.total_out);
    return (span){bomb, mebibytes * stream.total_out};
}

TEST(tables_are_taken_up_to_each_limit_and_refused_past_it) {
    fitd *d = start_small();
    const char *path = "/v1/datasets?name=t&keep_last=1";
    answers_bytes(d, 413, path, gzip_bomb(1000), "--max-upload");
    answers(d, 201, path, format("%s\n%s\n", repeated("c#", 100000), repeated("1", 100000)), "c100000");
    answers(d, 413, path, format("%s\n%s\n", repeated("c#", 100001), repeated("1", 100001)), "100000");
    answers(d, 413, path, format("[{%s}]", repeated("'c#':1", 100001)), "100000");
    answers(d, 413, path, format("[%s]", repeated("{'c#':1}", 90000)), "--memory");
    answers(d, 201, path, format("a,b\n1,%s\n", run_of('x', MIB)), "");
    answers(d, 413, path, format("a,b\n1,%s\n", run_of('x', MIB + 1)), "1048576");
    answers(d, 413, path, format("[{'a':'%s'}]", run_of('x', MIB + 1)), "1048576");
    answers(d, 413, path, format("a,%s\n1,2\n", run_of('x', 4097)), "4096");
    answers(d, 413, "/v1/datasets?format=libsvm", "1 67108865:1\n", "6710886");
    answers(d, 400, path, format("[{'a':%s", run_of('[', MIB)), "nested");
}

TEST(documents_are_bounded_in_size_depth_and_memory) {
    fitd *d = with_iris(start_small());
    answers(d, 413, "/v1/models", format("{'name':'%s'}", run_of('x', 4 * MIB)), "4194304");
    answers(d, 400, "/v1/models", format("{'params':%s%s}", run_of('[', 100), run_of(']', 100)), "nested");
    answers(d, 400, "/v1/models", format("{'params':%s", run_of('[', MIB)), "JSON");
    /* 4 MB of text that would be 160 MB of nodes; then trees that fit, on one thread after another. */
    const char *huge = repeated("1", 2000000);
    answers(d, 413, "/v1/models", format("{'params':[%s]}", huge), "--memory");
    answers(d, 413, "/v1/models/iris/predict", format("{'columns':[%s],'rows':[]}", huge), "--memory");
    for (size_t i = 0; i < 4; i++)
        answers(d, 422, "/v1/models", format("{'unknown':[%.1499999s]}", huge), "unknown");
}

#define ON_IRIS "'dataset':'iris','target':'species','estimator':'LogisticRegression'"

TEST(jobs_past_a_limit_are_refused_before_they_are_queued) {
    fitd *d = with_iris(start_small());
    upload(d, "name=ids", span_of(format("x,y\n%s", repeated("#,id#\n", 20000))));
    answers(d, 422, "/v1/models", "{'dataset':'ids','target':'y','estimator':'GaussianNB'}", "1000");
    answers(d, 422, "/v1/models", format("{" ON_IRIS ",'steps':[%s]}", repeated("{'step':'Log1p'}", 101)),
            "100");
    answers(d, 422, "/v1/models",
            "{" ON_IRIS ",'steps':[{'step':'PolynomialFeatures','params':{'degree':99}}]}", "100000");
    const char *path = "/v1/analyses", *values = repeated("#", 5001);
    answers(d, 422, path, format("{'kind':'search'," ON_IRIS ",'grid':{'C':[%s]}}", values), "5000");
    answers(d, 422, path,
            format("{'kind':'search'," ON_IRIS ",'grid':{'C':[%s],'tol':[%s],'max_iter':[%s]}}", values,
                   values, values),
            "combinations");
    answers(d, 422, path,
            format("{'kind':'search'," ON_IRIS ",'cv':{'n_splits':50,'stratify':false},'grid':{'C':[%s]}}",
                   repeated("#", 5000)),
            "200000");
    answers(d, 422, path,
            "{'kind':'cross_validation','dataset':'ids','target':'x','estimator':'Ridge','cv':10001}",
            "10000");
    ck_assert_uint_eq(count_at(get(d, "/v1/jobs"), "items"), 1);
}

TEST(the_check_of_the_largest_jobs_is_bounded) {
    fitd *d = start_small();
    start_endless_job(d); /* so that only the checks run */
    upload(
        d, "name=wide",
        span_of(format("%s\n%s", repeated("c#", 20000), repeated(format("%s\n", repeated("#", 20000)), 4))));
    upload(d, "name=tall", span_of(format("g,x,y\n%s", repeated("#,1,#\n", 300000))));
    const char *wide = "'dataset':'wide','target':'c1','estimator':'Ridge'";
    answers(d, 202, "/v1/models",
            format("{%s,'steps':[%s]}", wide, repeated("{'step':'StandardScaler'}", 100)), "");
    answers(d, 202, "/v1/analyses",
            format("{'kind':'search',%s,'cv':2,'grid':{'alpha':[%s]}}", wide, repeated("#", 5000)), "");
    answers(d, 202, "/v1/analyses",
            "{'kind':'cross_validation','dataset':'tall','target':'y','estimator':'Ridge','cv':10000,"
            "'split':{'group':'g'}}",
            "");
}

/* Every job in the queue is endless, since a small one could get a trial, end, and make room. */
TEST(a_full_queue_says_to_retry_and_a_cancel_makes_room) {
    fitd *d = with_iris(start_small());
    start_endless_job(d);
    fitd_stop(d);
    edit_database(d, "catalog",
                  "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 998) "
                  "INSERT INTO jobs (kind, status, keep_last, created_at, request) "
                  "SELECT kind, 'queued', 0, created_at, request FROM jobs, n WHERE status != 'succeeded'");
    ck_assert_msg(fitd_launch(d), "%s", fitd_log(d));
    answers(d, 202, "/v1/models", ENDLESS_TRAINING, "queued");
    answers(d, 503, "/v1/models", IRIS_TRAINING, "1000 jobs");
    ask(d, 200, "POST", "/v1/jobs/500/cancel", NULL);
    answers(d, 202, "/v1/models", IRIS_TRAINING, "queued");
}
