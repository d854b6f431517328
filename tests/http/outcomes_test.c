/* The prediction log, late outcomes, and evaluation on live rows. */
#include <sys/stat.h>

#include "core/monitor/prediction_log.h"
#include "core/store/backup.h"
#include "tests/support/faults.h"
#include "tests/support/outcomes.h"

static const cJSON *live(fitd *d, const char *route, const char *more) {
    return get(d, format("/v1/models/churn/%s?on=live%s", route, more));
}

TEST(live_results_are_those_of_the_same_rows_as_a_dataset) {
    fitd *d = with_churn(fitd_start(NULL));
    train(d, "{" CHURN ",'features':['weak','strong'],'threshold':0.2,'promote':true}");
    for (size_t first = 5000; first < 8000; first += 300) /* so that blocks are reopened, and fill up */
        predict_with_ids(d, customers(first, 300));
    assert_matches(send_outcomes(d, customers(5500, 2600)),
                   parse(quoted("{'matched':2500,'unmatched':100,'skipped':0}")), 0, "outcomes");
    upload(d, "name=later", customers(5500, 2500));
    for (const char *const *route =
             LIST("metrics", "confusion", "roc", "precision-recall", "calibration", "threshold");
         *route; route++) {
        cJSON *expected = (cJSON *)get(d, format("/v1/models/churn/%s?dataset=later", *route));
        for (const char *const *key = LIST("on", "dataset", "warnings"); *key; key++)
            cJSON_DeleteItemFromObject(expected, *key);
        const cJSON *actual = live(d, *route, "&by=week");
        assert_matches(actual, expected, 1e-12, *route);
        ck_assert(number_at(actual, "recorded") == 3000 && count_at(actual, "periods") > 0);
    }
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/churn/importance?on=live", NULL), "error"),
                    "features");
    for (const char *const *query =
             LIST("by=day", "since=2026-01-01", "on=live&since=soon", "on=live&since=01/02/2026",
                  "on=live&since=2026-02-01&until=2026-01-01", "on=live&dataset=later");
         *query; query++)
        ask(d, 422, "GET", format("/v1/models/churn/metrics?%s", *query), NULL);
}

TEST(an_outcome_belongs_to_the_latest_prediction_and_can_be_corrected) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=line", span_of("x,y\n0,0\n1,1\n2,2\n3,3\n"));
    train(d, "{'name':'churn','dataset':'line','target':'y','estimator':'LinearRegression','split':{'test_"
             "size':0}}");
    ASSERT_JSON(at(live(d, "metrics", ""), "test"), "null");
    ask(d, 409, "GET", "/v1/models/churn/residuals?on=live", NULL);
    predict_with_ids(d, span_of("id,x\na,1\na,2\n"));
    send_outcomes(d, span_of("id,y\na,9\na,10\n"));
    predict_with_ids(d, span_of("id,x\na,3\n")); /* it must not take the outcome that came before it */
    assert_matches(live(d, "residuals", ""), parse(quoted("{'actual':[10],'predicted':[2]}")), 1e-9, "first");
    send_outcomes(d, span_of("id,y\na,20\n"));
    post_table(d, 200, "/v1/models/churn/outcomes?id=key&target=truth", span_of("key;truth\na;30,5\n"));
    assert_matches(live(d, "residuals", ""), parse(quoted("{'actual':[10,30.5],'predicted':[2,3]}")), 1e-9,
                   "second");
    post_table(d, 422, "/v1/models/churn/outcomes?id=id", span_of("id,y\na,many\n"));
    post_table(d, 422, "/v1/models/churn/outcomes?id=id", span_of("id,z\na,1\n"));
}

static void assert_actual(fitd *d, int version, const char *expected) {
    ASSERT_JSON(at(get(d, format("/v1/models/churn@%d/residuals?on=live", version)), "actual"), expected);
}

TEST(a_recurring_id_leaves_the_settled_predictions_of_other_versions_alone) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=line", span_of("x,y\n0,0\n1,1\n2,2\n3,3\n"));
    for (int version = 1; version <= 3; version++)
        train(d,
              "{'name':'churn','dataset':'line','target':'y','estimator':'Ridge','split':{'test_size':0}}");
    span both = span_of("id,x\na,1\nb,2\n");
    predict_with_ids(d, both);
    post_table(d, 200, "/v1/models/churn@2/predict?id=id", both);
    send_outcomes(d, span_of("id,y\na,1\nb,2\n"));
    send_outcomes(d, span_of("id,y\na,10\n"));
    assert_actual(d, 1, "[10,2]");
    assert_actual(d, 2, "[10,2]");

    ask(d, 200, "POST", "/v1/models/churn@2/promote", NULL);
    ask(d, 200, "POST", "/v1/models/churn@3/shadow", NULL);
    predict_with_ids(d, span_of("id,x\na,3\n"));
    send_outcomes(d, span_of("id,y\na,30\n"));
    ck_assert(number_at(send_outcomes(d, span_of("id,y\na,31\nb,20\n")), "matched") == 2);
    assert_actual(d, 1, "[10,20]");
    assert_actual(d, 2, "[10,20,31]");
    assert_actual(d, 3, "[31]");
}

TEST(an_id_key_matches_in_any_case) {
    fitd *d = with_churn(fitd_start(NULL));
    ask(d, 200, "POST", "/v1/models/churn/predict?id=customer",
        "{'rows':[{'Customer':'a','WEAK':0},{'CUSTOMER':'b','weak':0},{'Customer':'x','customer':'c','weak':"
        "0}]}");
    ck_assert(number_at(send_outcomes(d, span_of("id,y\na,no\nb,no\nc,no\n")), "matched") == 3);
}

TEST(an_id_is_the_same_text_in_any_format) {
    fitd *d = with_churn(fitd_start(NULL));
    const cJSON *reply =
        ask(d, 200, "POST", "/v1/models/churn/predict?id=id&bad_rows=null",
            "{'rows':[{'id':17,'weak':0},{'id':'007','weak':0},{'id':12345678901234567891,'weak':0},"
            "{'id':'NA','weak':0},{'id':'e\\u0301;--<b>','weak':0},{'id':null,'weak':0},"
            "{'id':'bad','weak':'what'}]}");
    ASSERT_CONTAINS(warning_of(reply, "missing_id"), "1 of the 7");
    assert_matches(
        send_outcomes(d, span_of("id,y\n17.0,yes\n007,NO\n7,no\n12345678901234567891,no\n"
                                 "12345678901234567892,no\nNA,no\n \xc3\xa9;--<b>,no\nbad,no\n,no\n17,\n")),
        parse(quoted("{'matched':5,'skipped':2,'unmatched_ids':['7','12345678901234567892','bad']}")), 0,
        "outcomes");
    post_table(d, 422, "/v1/models/churn/predict?id=id", span_of(format("id,weak\n%0300d,1\n", 1)));
    post_table(d, 422, "/v1/models/churn/predict?id=who", span_of("id,weak\na,1\n"));
    ask(d, 200, "POST", "/v1/models/churn/predict?id=id", "{'dataset':'customers'}");
    ck_assert(number_at(ask(d, 200, "POST", "/v1/models/churn/outcomes?id=id", "[{'id':'c3','y':'yes'}]"),
                        "matched") == 1);
}

TEST(a_new_label_counts_as_a_mistake_until_it_is_corrected) {
    fitd *d = with_churn(fitd_start(NULL));
    predict_with_ids(d, customers(0, 2));
    ASSERT_CONTAINS(
        text_at(post_table(d, 422, "/v1/models/churn/outcomes?id=id", span_of("id,y\nc0,1\nc1,0\n")),
                "error"),
        "Spell them");
    ck_assert(warning_of(send_outcomes(d, span_of("id,y\nc0,paused\nc1,no\n")), "unseen_label"));
    ASSERT_JSON(at(live(d, "confusion", ""), "labels"), "['no','yes','paused']");
    send_outcomes(d, span_of("id,y\nc0,yes\n"));
    ASSERT_JSON(at(live(d, "confusion", ""), "labels"), "['no','yes']");
}

TEST(records_go_with_their_model_with_age_and_past_the_size_cap) {
    fitd *d = with_churn(fitd_start(LIST("--max-predictions", "400K")));
    post_table(d, 200, "/v1/models/churn@2/predict?id=id", span_of("id,weak,strong\nprivate-id,1,1\n"));
    ck_assert_uint_eq(live_count(d, "churn@2", "recorded"), 1);
    ask(d, 204, "DELETE", "/v1/models/churn@2", NULL);
    for (const char *const *name = LIST("predictions.db", "predictions.db-wal"); *name; name++) {
        span bytes = read_file(format("%s/%s", d->folder, *name));
        ck_assert(!memmem(bytes.data, bytes.size, "private-id", 10));
    }
    predict_with_ids(d, customers(0, 30000));
    EVENTUALLY(series_value(d, "fitd_prediction_records_evicted_total") > 0);
    ck_assert(number_at(send_outcomes(d, customers(0, 10)), "matched") == 0);
    ck_assert(number_at(send_outcomes(d, customers(29000, 1000)), "matched") == 1000);
    fitd_stop(d);
    struct stat file;
    ck_assert(stat(format("%s/predictions.db", d->folder), &file) == 0 && (size_t)file.st_size <= 400 * KIB);
    d->flags = LIST("--keep-predictions", "1e-9");
    ck_assert(fitd_launch(d));
    ck_assert_uint_eq(live_count(d, "churn", "recorded"), 0);
    EVENTUALLY(
        text_equal(query_database(d->folder, "predictions", "SELECT count(*) FROM block_records"), "0"));
}

TEST(a_log_that_is_held_up_fails_no_prediction_and_counts_what_it_drops) {
    enum { ROWS = 20000 };
    fitd *d = with_churn(fitd_start(LIST("--memory", "48M", "--workers", "1")));
    sqlite3 *other;
    ck_assert(sqlite3_open(format("%s/predictions.db", d->folder), &other) == SQLITE_OK &&
              sqlite3_exec(other, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK);
    span table = customers(0, ROWS);
    size_t sent = 0;
    for (; series_value(d, "fitd_prediction_records_dropped_total") == 0; sent += ROWS) {
        ck_assert_uint_lt(sent, 100 * (size_t)ROWS);
        ck_assert_int_eq(
            send_request(d, "POST", "/v1/models/churn/predict?id=id", table, LIST("Accept: text/csv")).code,
            200);
    }
    sqlite3_close(other);
    const cJSON *results = live(d, "metrics", "");
    ck_assert(number_at(results, "dropped") == ROWS &&
              number_at(results, "recorded") == (double)(sent - ROWS));
    ck_assert(warning_of(results, "dropped_records"));
}

TEST(a_clean_stop_and_a_backup_keep_the_log) {
    fitd *d = with_churn(fitd_start(NULL)), *restored = fitd_make(NULL);
    ask(d, 200, "POST", "/v1/models/churn@2/shadow", NULL);
    predict_with_ids(d, customers(2000, 50));
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    predict_with_ids(d, customers(2050, 50));
    send_outcomes(d, customers(2000, 100));
    restored->folder = temporary_folder();
    MUST(backup_folder(test_cx, d->folder, restored->folder));
    MUST(backup_check(test_cx, restored->folder, 600));
    ck_assert(fitd_launch(restored));
    ck_assert_uint_eq(live_count(restored, "churn@1", "rows"), 100);
    ck_assert_uint_eq(live_count(restored, "churn@2", "rows"), 100);
}

TEST(only_a_writer_records_and_only_a_reader_sees_live_results) {
    const char *folder = temporary_folder();
    write_file(format("%s/tokens", folder),
               span_of("write wwwwwwwwwwwwwwwwwwwwwwww\npredict pppppppppppppppppppppppp\n"));
    fitd *d = fitd_start(LIST("--tokens", format("%s/tokens", folder)));
    d->token = "wwwwwwwwwwwwwwwwwwwwwwww";
    write_file(format("%s/churn.fitd", folder),
               send_request(with_churn(d), "GET", "/v1/models/churn/export", (span){0}, NULL).body);
    d->token = "pppppppppppppppppppppppp";
    predict_with_ids(d, customers(0, 1));
    post_table(d, 403, "/v1/models/churn/outcomes?id=id", customers(0, 1));
    ask(d, 403, "GET", "/v1/models/churn/roc?on=live", NULL);
    fitd *serving = fitd_start(LIST("--models", folder));
    ASSERT_CONTAINS(
        text_at(post_table(serving, 409, "/v1/models/churn/predict?id=id", customers(0, 1)), "error"),
        "replica");
    ask(serving, 409, "GET", "/v1/models/churn/roc?on=live", NULL);
}

/* Puts a record of churn@1 in the stopped daemon's log, by way of the form in which batches travel. */
static void backdate(const fitd *d, const char *created_at, const char *id, int64_t at_ms) {
    prediction_batch sent = {{.name = "churn", .id = "churn@1"},
                             at_ms,
                             1,
                             2,
                             (double[]){0.3, 0.7},
                             {id, strlen(id) + 1}},
                     got;
    text_format(sent.version.created_at, sizeof sent.version.created_at, "%s", created_at);
    BUFFER(bytes, test_cx);
    MUST(prediction_batch_save(test_cx, &sent, &bytes));
    MUST(prediction_batch_load(test_cx, buffer_span(&bytes), test_memory, &got));
    store s;
    MUST(store_open(test_cx, d->folder, STORE_WRITER, &s));
    prediction_log log = {s.predictions, .budget = test_cx->budget};
    prediction_log_submit(&log, &got);
    prediction_log_stop(&log);
    store_close(&s);
    sent.count = 0;
    bytes.size = 0;
    MUST(prediction_batch_save(test_cx, &sent, &bytes));
    MUST_FAIL(prediction_batch_load(test_cx, buffer_span(&bytes), test_memory, &got), E_DAMAGED, "record");
}

TEST(windows_and_periods_follow_the_time_of_the_prediction) {
    fitd *d = with_churn(fitd_start(LIST("--keep-predictions", "36500")));
    const char *created_at = text_at(get(d, "/v1/models/churn"), "created_at");
    fitd_stop(d);
    const int64_t monday = 1767571200000; /* 2026-01-05 */
    backdate(d, created_at, "tuesday", monday + DAY_MS);
    backdate(d, created_at, "sunday", monday - 1);
    backdate(d, created_at, "monday", monday);
    backdate(d, created_at, "tuesday", monday - 9L * DAY_MS); /* it arrives last, but is not the latest */
    backdate(d, "another model of that id", "stranger", monday);
    ck_assert(fitd_launch(d));
    ck_assert(number_at(send_outcomes(d, span_of("id,y\nsunday,no\nmonday,yes\ntuesday,yes\nstranger,no\n")),
                        "matched") == 3);
    assert_matches(live(d, "metrics", "&by=week"),
                   parse(quoted("{'periods':[{'start':'2025-12-29','rows':1,'test':{'accuracy':0}},"
                                "{'start':'2026-01-05','rows':2,'test':{'accuracy':1}}]}")),
                   0, "weeks");
    ck_assert_uint_eq(count_at(live(d, "confusion", "&by=day"), "periods"), 3);
    ck_assert(number_at(live(d, "metrics", "&since=2026-01-05&until=2026-01-06"), "rows") == 1);
    ck_assert(number_at(live(d, "metrics", "&since=2026-01-05T01:00:00+02:00"), "rows") == 3);
}
