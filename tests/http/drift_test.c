/* Drift through the routes: for datasets, for live traffic, and in /metrics. */
#include <stdlib.h>

#include "core/monitor/drift_history.h"
#include "core/store/store.h"
#include "tests/support/faults.h"
#include "tests/support/fitting.h"
#include "tests/support/serving.h"

#define CHURN "{'name':'churn','dataset':'old','target':'y','estimator':'RandomForestClassifier'}"
#define GIANT_FLOWER "[51,3.5,1.4,0.2]"

typedef struct {
    size_t rows;
    double unit;
    const char *third_plan;
    int year;
} customers;

static span customers_csv(customers c) {
    BUFFER(csv, test_cx);
    rng r = rng_stream(c.rows, (uint64_t)c.year);
    buffer_text(&csv, "charge,plan,day,y\n");
    for (size_t i = 0; i < c.rows; i++) {
        double x = normal_draw(&r);
        const char *plan = LIST("basic", "plus", c.third_plan)[rng_below(&r, 3)];
        buffer_format(&csv, "%.3f,%s,%d-03-%02zu,%d\n", c.unit * exp(x), plan, c.year, 1 + i % 28,
                      x + normal_draw(&r) > 0);
    }
    return keep_contents(&csv);
}

static fitd *with_churn(fitd *d) {
    upload(d, "name=old", customers_csv((customers){1000, 1, "pro", 2024}));
    train(d, CHURN);
    return d;
}

static void predict_customers(fitd *d, customers c) {
    response r =
        send_request(d, "POST", "/v1/models/churn/predict", customers_csv(c), LIST("Content-Type: text/csv"));
    ck_assert_int_eq(r.code, 200);
}

TEST(a_datasets_drift_names_the_columns_and_the_new_levels) {
    fitd *d = with_churn(fitd_start(NULL));
    upload(d, "name=later", customers_csv((customers){500, 1, "pro", 2025}));
    ASSERT_JSON(at(get(d, "/v1/models/churn/drift?dataset=later"), "drifted"), "[]");
    upload(d, "name=alike", customers_csv((customers){500, 1, "pro", 2024}));
    for (const char *const *name = LIST("old", "alike"); *name; name++) {
        const cJSON *same = get(d, format("/v1/models/churn/drift?dataset=%s", *name));
        ASSERT_JSON(at(same, "drifted"), "[]");
        ASSERT_JSON(at(same, "prediction.drifted"), "false");
    }
    upload(d, "name=new", customers_csv((customers){500, 100, "max", 2025}));
    const cJSON *report = get(d, "/v1/models/churn/drift?dataset=new");
    ASSERT_JSON(at(report, "drifted"), "['charge','plan']");
    assert_matches(
        report,
        parse(quoted("{'rows':500,'prediction':{'drifted':true},'features':[{'name':'charge'},"
                     "{'levels':['basic','plus','pro'],'unseen_levels':['max'],"
                     "'training':{'rows':750,'unseen':0},'current':{'rows':500}},{'name':'day'}]}")),
        0, "report");
    ASSERT_CLOSE(number_at(report, "features.1.current.counts.2"), 0, 0);
    upload(d, "name=other", span_of("a,b\n1,2\n"));
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/churn/drift?dataset=other", NULL), "error"),
                    "charge");
    ask(d, 404, "GET", "/v1/models/churn/drift?dataset=absent", NULL);
    ask(d, 422, "GET", "/v1/models/churn/drift?dataset=new&since=2024-01-01", NULL);
    ask(d, 422, "GET", "/v1/models/churn/drift?since=lately", NULL);
}

TEST(live_drift_outlives_a_restart_and_goes_with_its_model) {
    fitd *d = with_churn(fitd_start(NULL));
    assert_matches(get(d, "/v1/models/churn/drift"), parse(quoted("{'rows':0,'drifted':[]}")), 0, "none");
    predict_customers(d, (customers){400, 1, "pro", 2025});
    ASSERT_CLOSE(series_value(d, "fitd_model_drift{model='churn@1'}"), 0, 0);
    predict_customers(d, (customers){600, 100, "pro", 2025});
    ASSERT_CLOSE(series_value(d, "fitd_model_drift{model='churn@1'}"), 1, 0);
    ASSERT_CLOSE(series_value(d, "fitd_predictions_total{model='churn@1'}"), 1000, 0);
    const char *before = json_string(get(d, "/v1/models/churn/drift"));
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    ck_assert_str_eq(json_string(get(d, "/v1/models/churn/drift")), before);
    predict_customers(d, (customers){1, 1, "pro", 2025});
    assert_matches(get(d, "/v1/models/churn/drift?since=2020-01-01"),
                   parse(quoted("{'rows':1001,'drifted':['charge']}")), 0, "all");
    ASSERT_CLOSE(number_at(get(d, "/v1/models/churn/drift?since=2999-01-01T00:00:00Z"), "rows"), 0, 0);
    ASSERT_CLOSE(series_value(d, "fitd_model_drift{model='churn@1'}"), 1, 0);

    train(d, CHURN);
    ask(d, 200, "POST", "/v1/models/churn@2/promote", NULL);
    ASSERT_CLOSE(series_value(d, "fitd_model_drift{model='churn@1'}"), NAN, 0);
    ASSERT_CLOSE(number_at(get(d, "/v1/models/churn/drift"), "rows"), 0, 0);
    ask(d, 204, "DELETE", "/v1/models/churn@1", NULL);
    fitd_stop(d);
    ck_assert_str_eq(query_database(d->folder, "catalog", "SELECT count(*) FROM drift_counts"), "0");
}

enum { DAY = 86400 };

static const char *date_of(time_t at) {
    char date[16];
    strftime(date, sizeof date, "%F", gmtime_r(&at, &(struct tm){0}));
    return format("%s", date);
}

static status load_counts(ctx *cx, span bytes, void *out) {
    return drift_counts_load(cx, bytes, test_memory, out);
}

/* Restarts the daemon, with a copy of its one batch of traffic stored at each of these times. */
static void repeat_traffic_at(fitd *d, const time_t *times, size_t count) {
    fitd_stop(d);
    int64_t key = strtol(query_database(d->folder, "catalog", "SELECT model FROM drift_counts"), NULL, 10);
    store s = {0};
    transaction t;
    drift_counts counts = {0};
    MUST(store_open(test_cx, d->folder, STORE_WRITER, &s));
    MUST(drift_records_read(test_cx, s.catalog, key, (drift_period){DAY}, load_counts, &counts));
    MUST(transaction_begin(test_cx, s.catalog, DEFERRED, &t));
    for (size_t i = 0; i < count; i++) {
        counts.first_at = counts.last_at = (double)times[i];
        MUST(drift_history_add(test_cx, &t, key, &counts));
    }
    MUST(transaction_commit(test_cx, &t));
    store_close(&s);
    ck_assert(fitd_launch(d));
}

static void assert_drift(fitd *d, const char *query, const char *expected) {
    assert_matches(get(d, format("/v1/models/churn/drift?%s", query)), parse(quoted("%s", expected)), 0,
                   query);
}

TEST(live_drift_is_cut_by_until_and_by_day_or_week) {
    fitd *d = with_churn(fitd_start(NULL));
    ASSERT_JSON(at(get(d, "/v1/models/churn/drift?by=day"), "periods"), "[]");
    predict_customers(d, (customers){400, 1, "pro", 2025});
    time_t today = time(NULL) / DAY, monday = (today - (today + 3) % 7 - 14) * DAY;
    time_t tuesday = monday + DAY, thursday = monday + 3L * DAY;
    repeat_traffic_at(d, (time_t[]){thursday, monday, tuesday - 1}, 3);
    predict_customers(d, (customers){600, 100, "pro", 2025});

    const cJSON *all = get(d, "/v1/models/churn/drift?by=day"), *days = at(all, "periods");
    ASSERT_CLOSE(number_at(all, "rows"), 2200, 0);
    ASSERT_JSON(at(days, "0.drifted"), "[]");
    ASSERT_JSON(at(cJSON_GetArrayItem(days, cJSON_GetArraySize(days) - 1), "drifted"), "['charge']");
    const char *until = date_of(thursday + DAY);
    assert_drift(d, format("by=day&until=%s", until),
                 format("{'rows':1200,'periods':[{'start':'%s','rows':800},{'start':'%s','rows':400}]}",
                        date_of(monday), date_of(thursday)));
    assert_drift(d, format("by=week&until=%s", until),
                 format("{'periods':[{'start':'%s','rows':1200}]}", date_of(monday)));
    assert_drift(d, format("since=%s&until=%s", date_of(monday), date_of(thursday)), "{'rows':800}");
    assert_drift(d, "until=2999-01-01", "{'rows':1000}");
    assert_drift(d, "until=1960-01-01", "{'rows':0}");
    const cJSON *one_day = get(d, format("/v1/models/churn/drift?until=%s", until));
    ASSERT_CLOSE(number_at(one_day, "rows"), 400, 0);
    ASSERT_CLOSE(number_at(days, "1.features.0.distance"), number_at(one_day, "features.0.distance"), 0);
    for (const char *const *query = LIST("since=2026-03-02&until=2026-03-01", "until=soon", "by=month",
                                         "dataset=old&by=day", "dataset=old&until=2026-03-01");
         *query; query++)
        ask(d, 422, "GET", format("/v1/models/churn/drift?%s", *query), NULL);
}

TEST(both_protocols_count_towards_drift_but_bad_rows_do_not) {
    fitd *d = with_iris(fitd_start(NULL));
    for (int i = 0; i < 20; i++) {
        ask(d, 200, "POST", "/v1/models/iris/predict?bad_rows=null",
            "{'rows':[" GIANT_FLOWER ",['x',1,1,1]]}");
        ask(d, 200, "POST", "/v2/models/iris/infer",
            "{'inputs':[{'name':'x','datatype':'FP64','shape':[1,4],'data':" GIANT_FLOWER "}]}");
    }
    ask(d, 422, "POST", "/v1/models/iris/predict?strict=true", "{'rows':[" GIANT_FLOWER "]}");
    const cJSON *report = get(d, "/v1/models/iris/drift");
    ASSERT_CLOSE(number_at(report, "rows"), 40, 0);
    ASSERT_JSON(at(report, "prediction.levels"), "['setosa','versicolor','virginica']");
    ASSERT_JSON(at(report, "prediction.current.counts"), "[0,40,0]");
}

static span words_csv(size_t rows, size_t words, bool as_libsvm, int value) {
    BUFFER(text, test_cx);
    rng r = {rows};
    buffer_text(&text, as_libsvm ? "" : "y,note\n");
    for (size_t i = 0; i < rows; i++) {
        buffer_format(&text, "%zu%s", i % 2, as_libsvm ? "" : ",");
        for (size_t k = 0, count = words + rng_below(&r, 4); k < count; k++)
            buffer_format(&text, as_libsvm ? " %zu:%d" : " word%zu", 1 + 5 * k + rng_below(&r, 5), value);
        buffer_char(&text, '\n');
    }
    return keep_contents(&text);
}

LOOP_TEST(drift_watches_a_texts_length_and_a_sparse_rows_norm, 2) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=old", words_csv(400, 8, _i, 1));
    upload(d, "name=same", words_csv(300, 8, _i, 1));
    upload(d, "name=new", words_csv(300, _i ? 8 : 3, _i, 3));
    train(d, _i ? "{'name':'m','dataset':'old','target':'label','estimator':'LogisticRegression'}"
                : "{'name':'m','dataset':'old','target':'y','estimator':'LogisticRegression',"
                  "'features':['note'],'steps':[{'step':'TfidfVectorizer'}]}");
    ASSERT_JSON(at(get(d, "/v1/models/m/drift?dataset=same"), "drifted"), "[]");
    const cJSON *feature = at(get(d, "/v1/models/m/drift?dataset=new"), "features.0");
    ck_assert(cJSON_IsTrue(at(feature, "drifted")));
    ck_assert_str_eq(text_at(feature, "measure"), _i ? "norm" : "length");
}

TEST(drift_of_an_old_model_is_worked_out_from_its_dataset) {
    fitd *d = fitd_make(NULL);
    const char *folder = temporary_folder();
    ck_assert_int_eq(
        system(format("tar --extract --file tests/fixtures/0.1.0.tar.xz --directory %s", folder)), 0);
    d->folder = format("%s/data", folder);
    ck_assert(fitd_launch(d));
    const cJSON *old = at(get(d, "/v1/models"), "items.0");
    const char *path = format("/v1/models/%s/drift", text_at(old, "id")), *dataset = text_at(old, "dataset");
    const cJSON *report = get(d, format("%s?dataset=%s", path, dataset));
    ASSERT_JSON(at(report, "drifted"), "[]");
    ASSERT_CLOSE(number_at(report, "features.0.training.rows"), number_at(old, "split.train_rows"), 0);
    ASSERT_CONTAINS(text_at(ask(d, 409, "GET", path, NULL), "error"), "?dataset=");
    upload(d, "name=new", span_of("a,b\n1,2\n"));
    ask(d, 204, "DELETE", format("/v1/datasets/%s", dataset), NULL);
    ASSERT_CONTAINS(text_at(ask(d, 409, "GET", format("%s?dataset=new", path), NULL), "error"),
                    "train it again");
}
