/* Tables in other tools' formats, uploaded and predicted for. */
#include "tests/support/client.h"

static const cJSON *predict_for(fitd *d, span body) {
    response r = send_request(d, "POST", "/v1/models/m/predict?keep=code,units", body, NULL);
    ck_assert_msg(r.code == 200, "%s", r.body.data);
    return parse(r.body.data);
}

TEST(a_model_predicts_the_same_for_a_table_in_any_format) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", read_file("tests/fixtures/tables/sales-polars.parquet"));
    train(d, "{\"name\":\"m\",\"dataset\":\"t\",\"target\":\"small\",\"estimator\":\"Ridge\",\"features\":["
             "\"city\",\"price\",\"paid\",\"at\"]}");
    const cJSON *expected = predict_for(d, read_file("tests/fixtures/tables/sales.csv"));
    for (const char *const *name =
             LIST("sales-pandas.parquet", "sales.xlsx", "sales-columns.json", "sales-split.json");
         *name; name++) {
        const cJSON *reply = predict_for(d, read_file(format("tests/fixtures/tables/%s", *name)));
        assert_matches(at(reply, "predictions"), at(expected, "predictions"), 0, *name);
        assert_matches(at(reply, "kept"), at(expected, "kept"), 0, *name);
    }
}

TEST(a_summary_pages_through_the_columns) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x,kind,day\n1,a,2024-01-01\n,b,2024-01-03\n4,a,\n"));
    const cJSON *first = get(d, "/v1/datasets/t/summary?limit=2&levels=1");
    ck_assert_uint_eq(count_at(first, "columns"), 2);
    ASSERT_CLOSE(number_at(first, "total"), 3, 0);
    ASSERT_CLOSE(number_at(first, "columns.0.mean"), 2.5, 0);
    ASSERT_CLOSE(number_at(first, "columns.0.missing"), 1, 0);
    ck_assert_str_eq(json_string(at(first, "columns.1.value_counts")), "[{\"value\":\"a\",\"count\":2}]");
    const cJSON *last = get(d, format("/v1/datasets/t/summary?cursor=%s", text_at(first, "next")));
    ck_assert_str_eq(json_string(at(last, "columns.0")), json_string(get(d, "/v1/datasets/t/columns/day")));
    ck_assert(cJSON_IsNull(at(last, "next")));
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets/t/summary?cursor=9"), "columns"), 0);
}
