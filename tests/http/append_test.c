/* Appending rows to a dataset. The kill, disk and injection tests append too. */
#include "core/base/random.h"
#include "tests/support/faults.h"

static response try_append(fitd *d, const char *path, const char *rows, const char *const *headers) {
    return send_request(d, "POST", format("/v1/datasets/%s", path), span_of(rows), headers);
}

static const cJSON *append(fitd *d, const char *path, const char *rows) {
    response r = try_append(d, path, rows, NULL);
    ck_assert_msg(r.code == 201, "%s", r.body.data);
    return parse(r.body.data);
}

static const char *rows_of(fitd *d, const char *ref) {
    return json_string(at(get(d, format("/v1/datasets/%s/rows?limit=1000", ref)), "rows"));
}

static const char *stored_versions(const fitd *d) {
    return query_database(d->folder, "datasets", "SELECT count(*) FROM versions");
}

/* Later batches bring levels that sort before, among and after the earlier ones. */
static const char *random_rows(rng *random, size_t count, size_t levels) {
    const char *rows = "";
    for (size_t i = 0; i < count; i++)
        rows = format(
            "%s%s,%s,2024-03-%02zu,%zu.5\n", rows,
            rng_below(random, 9) ? format("%zu", rng_below(random, 99)) : "",
            rng_below(random, 9) ? format("kind %c", 'a' + (int)(rng_below(random, levels) * 7 % 26)) : "",
            1 + rng_below(random, 28), rng_below(random, 50));
    return rows;
}

static void assert_same_dataset(fitd *d, const char *grown, const char *whole, const char *recipe) {
    ck_assert_str_eq(rows_of(d, grown), rows_of(d, whole));
    const char *summaries[2], *fitted[2], *names[] = {grown, whole};
    for (size_t i = 0; i < 2; i++) {
        const cJSON *dataset = get(d, format("/v1/datasets/%s", names[i]));
        const cJSON *model = train(d, format("{'dataset':'%s','estimator':'Ridge',%s}", names[i], recipe));
        summaries[i] = format("%g %s", number_at(dataset, "rows"), json_string(at(dataset, "columns")));
        fitted[i] = format("%s %s", json_string(at(model, "fitted")), json_string(at(model, "metrics")));
    }
    ck_assert_str_eq(summaries[0], summaries[1]);
    ck_assert_str_eq(fitted[0], fitted[1]);
}

TEST(appended_rows_train_exactly_as_the_whole_file_does) {
    static const char header[] = "x,kind,day,y\n";
    fitd *d = fitd_start(NULL);
    rng random = {1};
    const char *all = format("%s%s", header, random_rows(&random, 70, 2));
    upload(d, "name=grown", span_of(all));
    for (size_t batch = 1; batch <= 6; batch++) {
        const char *rows = random_rows(&random, 1 + rng_below(&random, 30), 2 + batch);
        all = format("%s%s", all, rows);
        ck_assert_str_eq(text_at(append(d, "grown/append", format("%s%s", header, rows)), "id"),
                         format("grown@%zu", batch + 1));
    }
    upload(d, "name=whole", span_of(all));
    assert_same_dataset(d, "grown", "whole", "'target':'y'");
}

TEST(appended_sparse_rows_may_bring_new_features) {
    static const char first[] = "1 1:2 3:1\n2 2:1 3:4\n3 1:1 2:5\n4 1:7 2:1\n",
                      more[] = "5 2:3 7:1\n6 4:1 7:2\n";
    fitd *d = fitd_start(NULL);
    const char *target = text_at(upload(d, "name=grown", span_of(first)), "columns.0.name");
    append(d, "grown/append", more);
    upload(d, "name=whole", span_of(format("%s%s", first, more)));
    assert_same_dataset(d, "grown", "whole", format("'target':'%s'", target));
}

TEST(appended_rows_are_read_as_the_dataset_was) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&types=zip:category", span_of("zip;day;price\n10115;31/01/2024;1,5\n"));
    append(d, "t/append", "price;zip;day\n2,5;20095;01/02/2024\n");
    const cJSON *grown = append(d, "t/append", "[{\"zip\":\"10115\",\"day\":\"03/02/2024\",\"price\":null}]");
    ASSERT_JSON(parse(rows_of(d, "t")),
                "[['10115','2024-01-31',1.5],['20095','2024-02-01',2.5],['10115','2024-02-03',null]]");
    ASSERT_CLOSE(number_at(grown, "columns.2.missing"), 1, 0);

    ASSERT_CONTAINS(try_append(d, "t/append", "zip,day\n1,2024-01-01\n", NULL).body.data, "price");
    ASSERT_CONTAINS(try_append(d, "t/append", "zip,day,price\n1,2024-01-01,dear\n", NULL).body.data, "dear");
    response extra = try_append(d, "t/append", "zip,day,price,tax\n1,2024-01-01,1,2\n", NULL);
    ck_assert(extra.code == 422 && strstr(extra.body.data, "tax") && !strstr(extra.body.data, "like"));
    ck_assert_int_eq(try_append(d, "absent/append", "x\n1\n", NULL).code, 404);
    ck_assert_str_eq(text_at(get(d, "/v1/datasets/t"), "id"), "t@3");
}

TEST(versions_that_share_rows_can_be_deleted_in_any_order) {
    static const char *const rows[] = {"", "[[1]]", "[[1],[2]]", "[[1],[2],[3]]", "[[1],[4]]"};
    static const char *const orders[] = {"1234", "4321", "2143", "3142"};
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        upload(d, format("name=t%zu", i), span_of("x\n1\n"));
        append(d, format("t%zu/append", i), "x\n2\n");
        append(d, format("t%zu/append", i), "x\n3\n");
        append(d, format("t%zu@1/append", i), "x\n4\n");
    }
    for (size_t step = 0; step < 4; step++) {
        for (size_t i = 0; i < COUNT_OF(orders); i++)
            ask(d, 204, "DELETE", format("/v1/datasets/t%zu@%c", i, orders[i][step]), NULL);
        ck_assert_uint_eq(count_orphans(d->folder), 0);
        fitd_stop(d); /* empties the cache, and the next start sweeps */
        ck_assert(fitd_launch(d));
        for (size_t i = 0; i < COUNT_OF(orders); i++)
            for (const char *left = orders[i] + step + 1; *left; left++)
                ck_assert_str_eq(rows_of(d, format("t%zu@%c", i, *left)), rows[*left - '0']);
    }
    ck_assert_str_eq(stored_versions(d), "0");
}

TEST(keep_last_prunes_versions_and_keeps_their_rows) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x\n1\n"));
    append(d, "t/append?keep_last=1", "x\n2\n");
    append(d, "t/append?keep_last=1", "x\n3\n");
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets?name=t"), "items"), 1);
    ck_assert_str_eq(rows_of(d, "t"), "[[1],[2],[3]]");
    upload(d, "name=t&keep_last=1", span_of("x\n9\n"));
    ck_assert_str_eq(stored_versions(d), "1");
}

TEST(a_repeated_append_adds_its_rows_once) {
    fitd *d = fitd_start(NULL);
    const char *const *key = LIST("Idempotency-Key: monday");
    upload(d, "name=t", span_of("x\n1\n"));
    const char *first = try_append(d, "t/append", "x\n2\n", key).body.data;
    ck_assert_str_eq(try_append(d, "t/append", "x\n2\n", key).body.data, first);
    fitd_stop(d); /* as if it had died between storing the rows and storing the reply */
    edit_database(d, "catalog", "DELETE FROM receipts WHERE part = 0");
    edit_database(d, "datasets", "DELETE FROM receipts WHERE part = 0");
    ck_assert(fitd_launch(d));
    ck_assert_str_eq(try_append(d, "t/append", "x\n2\n", key).body.data, first);
    ck_assert_str_eq(rows_of(d, "t"), "[[1],[2]]");
}

TEST(appends_at_the_same_time_lose_no_rows) {
    enum { CLIENTS = 20 };
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x\n0\n"));
    int connections[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        connections[i] = begin_raw(d, format("POST /v1/datasets/t/append?keep_last=1 HTTP/1.0\r\nHost: "
                                             "localhost\r\nContent-Length: 5\r\n\r\nx\n%zu\n",
                                             10 + i));
    for (size_t i = 0; i < CLIENTS; i++)
        ASSERT_CONTAINS(finish_raw(connections[i]), " 201 ");
    const cJSON *x = get(d, "/v1/datasets/t/columns/x");
    ASSERT_CLOSE(number_at(x, "count"), CLIENTS + 1, 0);
    ASSERT_CLOSE(number_at(x, "distinct"), CLIENTS + 1, 0);
}

/* With the earlier rows destroyed, an append that read or copied them would fail. */
TEST(an_append_reads_and_writes_none_of_the_earlier_rows) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x\n1\n"));
    append(d, "t/append", "x\n2\n");
    fitd_stop(d);
    edit_database(d, "datasets", "DELETE FROM chunks WHERE record > 0");
    ck_assert(fitd_launch(d));
    ASSERT_CLOSE(number_at(append(d, "t/append", "x\n3\n"), "rows"), 3, 0);
    ASSERT_CONTAINS(text_at(ask(d, 500, "GET", "/v1/datasets/t/rows", NULL), "error"), "t@3");
}
