/* A row means the same to a model whichever way it arrives, and whatever is beside it. */
#include "core/base/random.h"
#include "tests/support/serving.h"

/* A cell, and the target that a model fitted exactly gives for it. */
typedef struct {
    const char *text;
    double meaning;
} sample;

/* How a training file writes its one feature. `foreign` is a cell that only another convention reads. */
typedef struct {
    const char *options, *foreign;
    char delimiter;
    sample (*trained)(size_t), (*requested)(size_t);
} convention;

enum { KINDS_OF_CELL = 24 };

static sample day_first(size_t k) {
    return (sample){format("%02zu/03/2024", k + 1), (double)k};
}

static sample month_first(size_t k) {
    return (sample){format("3/%zu/2024", k + 1), (double)k};
}

static sample decimal_point(size_t k) {
    return k % 2 ? (sample){format("%zu,250", k), 1000 * (double)k + 250}
                 : (sample){format("%zu.5", k), (double)k + 0.5};
}

static sample decimal_comma(size_t k) {
    return k % 2 ? (sample){format("%zu.250", k), 1000 * (double)k + 250}
                 : (sample){format("%zu,5", k), (double)k + 0.5};
}

static sample in_tokyo(size_t k) {
    return (sample){format("2024-05-01T%02zu:00:00+09:00", k), (double)k};
}

static sample in_any_zone(size_t k) {
    return k % 3 == 0 && k >= 9 ? (sample){format("2024-05-01T%02zu:00:00Z", k - 9), (double)k}
                                : (sample){format("2024-05-01 %02zu:00", k), (double)k};
}

static sample release(size_t k) {
    static const char *const names[] = {"1.1", "1.10", "1", "1.0", "2.5", "beta"};
    return (sample){names[k % COUNT_OF(names)], (double)(k % COUNT_OF(names))};
}

static sample store_as_float(size_t k) {
    return (sample){format("%zu.0", k % 4), (double)(k % 4 * (k % 4))};
}

static sample store_as_whole(size_t k) {
    return (sample){format("%zu", k % 4), store_as_float(k).meaning};
}

static sample with_gaps(size_t k) {
    return k % 8 == 7 ? (sample){k % 16 == 7 ? "-999" : "unknown", 3}
                      : (sample){format("%zu", k % 8), (double)(k % 8)};
}

static const convention CONVENTIONS[] = {
    {"", "03/20/2024", ',', day_first, day_first},
    {"", "20/03/2024", ',', month_first, month_first},
    {"", "2,5", ',', decimal_point, decimal_point},
    {"", "2.5", ';', decimal_comma, decimal_comma},
    {"", "2024-05-01T12:00:00-05:00", ',', in_tokyo, in_any_zone},
    {"", "gamma", ',', release, release},
    {"types=x:category", "other", ',', store_as_float, store_as_whole},
    {"na=-999,unknown", "2,5", ',', with_gaps, with_gaps},
};

static const char *csv_of(const sample *rows, size_t count, char delimiter) {
    const char *text = format("x%cy\n", delimiter);
    for (size_t i = 0; i < count; i++)
        text = format("%s\"%s\"%c%.0fe-1\n", text, rows[i].text, delimiter, 10 * rows[i].meaning);
    return text;
}

static const char *list_of(const sample *rows, size_t count, const char *before, const char *after) {
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = format("%s%s%s\"%s\"%s", text, i ? "," : "", before, rows[i].text, after);
    return text;
}

static void fit_exactly(fitd *d, const char *options, const char *csv) {
    upload(d, format("name=t&%s", options), span_of(csv));
    train(d, "{'name':'m','dataset':'t','target':'y','estimator':'LinearRegression','split':{'test_size':0},'"
             "promote':true}");
}

static response post(fitd *d, const char *path, const char *body) {
    return send_request(d, "POST", path, span_of(body), NULL);
}

typedef enum { AS_CSV, AS_JSON, AS_TENSOR, AS_DATASET, WAYS_TO_ARRIVE } arrival;

static response send_rows(fitd *d, arrival way, const sample *rows, size_t count, char delimiter) {
    const char *csv = csv_of(rows, count, delimiter), *path = "/v1/models/m/predict";
    if (way == AS_CSV)
        return post(d, path, csv);
    if (way == AS_JSON)
        return post(d, path, format("[%s]", list_of(rows, count, "{\"x\":", "}")));
    if (way == AS_TENSOR)
        return post(d, "/v2/models/m/infer",
                    quoted("{'inputs':[{'name':'x','datatype':'BYTES','shape':[%zu],'data':[%s]}]}", count,
                           list_of(rows, count, "", "")));
    response stored = post(d, "/v1/datasets?name=batch", csv);
    return stored.code == 201 ? post(d, path, "{\"dataset\":\"batch\"}") : stored;
}

/* Only a foreign cell may cause a refusal, or a dataset whose upload lost what the model needs. */
LOOP_TEST(a_cell_means_the_same_in_any_batch_and_by_any_route, COUNT_OF(CONVENTIONS)) {
    const convention *c = &CONVENTIONS[_i];
    fitd *d = fitd_start(NULL);
    sample rows[KINDS_OF_CELL];
    for (size_t k = 0; k < KINDS_OF_CELL; k++)
        rows[k] = c->trained(k);
    fit_exactly(d, c->options, csv_of(rows, KINDS_OF_CELL, c->delimiter));
    rng r = rng_stream(13, (uint64_t)_i);
    size_t answered[WAYS_TO_ARRIVE] = {0};
    for (size_t round = 0; round < 12; round++) {
        size_t count = 1 + rng_below(&r, 4);
        for (size_t i = 0; i < count; i++)
            rows[i] = c->requested(rng_below(&r, KINDS_OF_CELL));
        bool mixed = round % 3 == 2;
        rows[count] = (sample){c->foreign};
        for (arrival way = 0; way < WAYS_TO_ARRIVE; way++) {
            response reply = send_rows(d, way, rows, count + mixed, c->delimiter);
            const cJSON *document = parse(reply.body.data);
            if (reply.code == 422 ? mixed || way == AS_DATASET
                                  : way == AS_DATASET && warning_of(document, "decimal_assumed"))
                continue;
            ck_assert_msg(reply.code == 200, "%s", reply.body.data);
            for (size_t i = 0; i < count; i++) {
                double got = number_at(
                    document, format(way == AS_TENSOR ? "outputs.0.data.%zu" : "predictions.%zu", i));
                ck_assert_msg(is_close(got, rows[i].meaning, 1e-6), "By route %d, row %zu of %s gave %g", way,
                              i, csv_of(rows, count + mixed, ','), got);
            }
            answered[way]++;
        }
    }
    for (arrival way = 0; way < WAYS_TO_ARRIVE; way++)
        ck_assert_uint_gt(answered[way], 0);
}

static const char *refusal(fitd *d, const char *path, const char *body) {
    return text_at(ask(d, 422, "POST", path, body), "error");
}

static void assert_predicts(fitd *d, const char *query, const char *body, const char *expected) {
    assert_matches(at(ask(d, 200, "POST", format("/v1/models/m/predict?%s", query), body), "predictions"),
                   parse(expected), 1e-6, body);
}

TEST(a_foreign_cell_is_refused_only_beside_one_with_two_readings) {
    fitd *d = fitd_start(NULL);
    fit_exactly(d, "", "x,y\n01/03/2024,1\n28/03/2024,28\n");
    assert_predicts(d, "strict", "x\n03/20/2024\n21/03/2024\n2024-03-04\n", "[20,21,4]");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", "x\n04/03/2024\n03/20/2024\n"),
                    "line 3 has \"03/20/2024\"");
    assert_predicts(d, "bad_rows=null", "x\n04/03/2024\n03/20/2024\n", "[4,null]");
    assert_predicts(d, "date_order=mdy", "x\n03/04/2024\n03/20/2024\n", "[4,20]");
    upload(d, "name=told&date_order=mdy", span_of("x\n03/04/2024\n03/20/2024\n"));
    assert_predicts(d, "strict", "{'dataset':'told'}", "[4,20]");
    fit_exactly(d, "", "x,y\n2024-03-01,1\n2024-03-28,28\n");
    assert_predicts(d, "", "x\n03/04/2024\n03/20/2024\n", "[4,20]");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict?strict", "x\n03/04/2024\n03/20/2024\n"), "date_order=");
    fit_exactly(d, "", "x,y\n1,1\n2000,2000\n");
    assert_predicts(d, "strict", "x\n\"1,250\"\n", "[1250]");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", "x\n\"1,250\"\n\"2,5\"\n"), "decimal=");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", "x;z\n1,250;a\n"), "decimal=");
}

#define TENSOR(type, data) "{'inputs':[{'name':'x','datatype':'" type "','shape':[1],'data':[" data "]}]}"

TEST(epoch_milliseconds_are_the_same_instant_on_every_route) {
    fitd *d = fitd_start(NULL);
    fit_exactly(d, "", "x,y\n2024-05-01T00:00+09:00,0\n2024-05-01T20:00+09:00,20\n");
    upload(d, "name=epoch&types=x:date", span_of("[{\"x\":1714492800000}]"));
    assert_predicts(d, "strict", "{'dataset':'epoch'}", "[1]");
    assert_predicts(d, "strict", "{'rows':[[1714492800000]]}", "[1]");
    ASSERT_CLOSE(number_at(ask(d, 200, "POST", "/v2/models/m/infer", TENSOR("INT64", "1714492800000")),
                           "outputs.0.data.0"),
                 1, 1e-6);
    for (const char *const *doubtful = LIST("50000000000", "1714492800000000"); *doubtful; doubtful++) {
        ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", format("{'rows':[[%s]]}", *doubtful)), *doubtful);
        ASSERT_CONTAINS(refusal(d, "/v2/models/m/infer", format(TENSOR("INT64", "%s"), *doubtful)),
                        *doubtful);
    }
    ASSERT_CONTAINS(
        refusal(d, "/v2/models/m/infer",
                "{'inputs':[{'name':'x','datatype':'INT64','shape':[2],'data':[86400000,1714492800000]}]}"),
        "86400000");
}

TEST(times_keep_their_offsets) {
    fitd *d = fitd_start(NULL);
    fit_exactly(d, "", "x,y\n2024-05-01T00:00-03:30,0\n2024-05-01T20:00-03:30,20\n");
    ASSERT_JSON(at(get(d, "/v1/models/m/schema"), "inputs.0.min"), "'2024-05-01T00:00:00-03:30'");
    ASSERT_JSON(at(ask(d, 201, "POST", "/v1/datasets/t/transform",
                       "{'filter':[{'column':'x','op':'>','value':'2024-05-01T01:00'}]}"),
                   "rows"),
                "1");
    ASSERT_CLOSE(number_at(ask(d, 200, "POST", "/v2/models/m/infer", TENSOR("INT64", "1714537800")),
                           "outputs.0.data.0"),
                 1, 1e-6);
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    upload(d, "name=bare", span_of("x\n2024-05-01T07:00\n"));
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    assert_predicts(d, "strict", "{'dataset':'bare'}", "[7]");
    fit_exactly(d, "", "x,y\n2024-03-31T01:00+01:00,0\n2024-03-31T04:00+02:00,2\n");
    assert_predicts(d, "", "[['2024-03-31T01:00Z']]", "[1]");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", "[['2024-03-31T01:00']]"), "no offset");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict", "{'dataset':'bare'}"), "no offset");
}

TEST(a_fraction_is_matched_by_value_only_where_spelling_cannot_matter) {
    fitd *d = fitd_start(NULL);
    fit_exactly(d, "types=x:category", "x,y\n1.10,10\n2.50,20\n");
    assert_predicts(d, "strict", "[[1.1],['2.500']]", "[10,20]");
    fit_exactly(d, "", "x,y\n1.1,10\nbeta,20\n");
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict?strict", "x\n1.10\n"), "never saw");
    upload(d, "name=numbers", span_of("x\n1.10\n"));
    ASSERT_CONTAINS(refusal(d, "/v1/models/m/predict?strict", "{'dataset':'numbers'}"), "like=");
    fit_exactly(d, "types=x:category", "x,y\n2024-01,10\n2024-02,20\n");
    upload(d, "name=months", span_of("x\n2024-02\n"));
    assert_predicts(d, "strict", "{'dataset':'months'}", "[20]");
}

LOOP_TEST(true_and_false_are_booleans, 2) {
    fitd *d = fitd_start(NULL);
    upload(
        d, "name=t",
        span_of(_i ? "x,y\n0,FALSE\n1,false\n8,True\n9,TRUE\n" : "x,y\n0,False\n1,False\n8,True\n9,True\n"));
    const cJSON *trained = train(
        d,
        "{'name':'m','dataset':'t','target':'y','estimator':'LogisticRegression','split':{'test_size':0}}");
    ASSERT_JSON(at(trained, "classes"), "[false,true]");
    ASSERT_JSON(at(trained, "positive"), "true");
    ASSERT_JSON(at(trained, "metrics.guess.prediction"), "false");
    ASSERT_JSON(at(get(d, "/v1/models/m/confusion?on=train"), "labels"), "[false,true]");
    ASSERT_JSON(at(ask(d, 200, "POST", "/v1/models/m/predict", "[[0],[9]]"), "predictions"), "[false,true]");
    ASSERT_JSON(at(ask(d, 200, "POST", "/v2/models/m/infer", TENSOR("FP64", "9")), "outputs.0"),
                "{'name':'predict','datatype':'BOOL','shape':[1],'data':[true]}");
    response packed = post(d, "/v2/models/m/infer",
                           quoted("{'inputs':[{'name':'x','datatype':'FP64','shape':[2],'data':[9,0]}],"
                                  "'outputs':[{'name':'predict','parameters':{'binary_data':true}}]}"));
    ck_assert_mem_eq(packed.body.data + packed.body.size - 3, "}\1\0", 3);
}

TEST(accept_is_read_with_its_weights) {
    static const struct {
        const char *accept;
        bool csv;
    } cases[] = {
        {"text/csv;q=0.1, application/json", false},
        {"application/json; q=0.5, TEXT/CSV; header=present", true},
        {"text/csv;q=0", false},
        {"text/csv, application/json", true},
        {"application/json, text/csv", false},
        {"*/*, text/csv", true},
        {"application/json;Q=0.2, text/*;q=0.3", true},
        {"text/html, */*;q=0.8", false},
        {"text/csv-schema, ,;q", false},
    };
    fitd *d = with_iris(fitd_start(NULL));
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const char *const *headers = LIST(format("Accept: %s", cases[i / 2].accept));
        response reply =
            i % 2 ? send_request(d, "GET", "/v1/datasets/iris/rows", (span){0}, headers)
                  : send_request(d, "POST", "/v1/models/iris/predict", span_of("[[5,3,1,0]]"), headers);
        ASSERT_CONTAINS(header_of(reply, "Content-Type"), cases[i / 2].csv ? "text/csv" : "application/json");
        ASSERT_CONTAINS(header_of(reply, "Vary"), "Accept");
    }
}

TEST(a_request_target_may_be_absolute) {
    fitd *d = with_iris(fitd_start(NULL));
    const char *rest = " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
    ASSERT_CONTAINS(send_raw(d, format("GET HTTP://localhost/v1/datasets/iris/rows?offset=149%s", rest)),
                    "\"offset\":149");
    ASSERT_CONTAINS(send_raw(d, format("GET ftp://localhost/v1/datasets%s", rest)), "HTTP/1.1 400");
}
