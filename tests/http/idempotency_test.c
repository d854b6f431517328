/* A repeated POST changes nothing and gets the first answer. */
#include "tests/support/serving.h"

#define TABLE "x,y\n1,2\n3,4\n"

static response post(fitd *d, const char *path, const char *key, const char *body) {
    return send_request(d, "POST", path, span_of(quoted("%s", body)),
                        LIST(format("Idempotency-Key: %s", key)));
}

static const char *id_from(response r) {
    return text_at(parse(r.body.data), "id");
}

static void restart_after(fitd *d, const char *sql) {
    fitd_kill(d);
    edit_database(d, "catalog", sql);
    edit_database(d, "datasets", sql);
    ck_assert(fitd_launch(d));
}

TEST(an_upload_happens_once_across_kills_until_its_key_expires) {
    fitd *d = fitd_start(NULL);
    response first = post(d, "/v1/datasets?name=t", "k", TABLE);
    ck_assert_ptr_null(header_of(first, "Idempotent-Replayed"));
    restart_after(d, "");
    response again = post(d, "/v1/datasets?name=t", "k", TABLE);
    ck_assert_int_eq(again.code, 201);
    ck_assert_str_eq(again.body.data, first.body.data);
    ck_assert_pstr_eq(header_of(again, "Idempotent-Replayed"), "true");

    /* What a kill leaves when it comes after the change and before its reply is stored. */
    restart_after(d, "DELETE FROM receipts WHERE part = 0");
    ck_assert_int_eq(post(d, "/v1/models", "k", IRIS_TRAINING).code, 422);
    ck_assert_str_eq(post(d, "/v1/datasets?name=t", "k", TABLE).body.data, first.body.data);

    restart_after(d, "UPDATE receipts SET expires_at = expires_at - 24 * 3600");
    ck_assert_str_eq(id_from(post(d, "/v1/datasets?name=t", "k", TABLE "5,6\n")), "t@2");
}

TEST(a_split_whose_reply_was_lost_is_not_made_twice) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "iris");
    post(d, "/v1/datasets/iris/split", "k", "{}");
    restart_after(d, "DELETE FROM receipts WHERE part = 0");
    const cJSON *parts = parse(post(d, "/v1/datasets/iris/split", "k", "{}").body.data);
    ck_assert_str_eq(text_at(parts, "train.id"), "iris-train@1");
    ck_assert_str_eq(text_at(parts, "test.id"), "iris-test@1");
}

TEST(a_form_is_the_same_request_under_another_boundary) {
    fitd *d = fitd_start(NULL);
    for (const char *const *boundary = LIST("first", "second"); *boundary; boundary++) {
        const char *form = quoted(
            "--%s\r\nContent-Disposition: form-data; name='file'; filename='t.csv'\r\n\r\n%s\r\n--%s--\r\n",
            *boundary, TABLE, *boundary);
        const char *type = format("Content-Type: multipart/form-data; boundary=%s", *boundary);
        ck_assert_str_eq(id_from(send_request(d, "POST", "/v1/datasets?name=t", span_of(form),
                                              LIST(type, "Idempotency-Key: k"))),
                         "t@1");
    }
}

TEST(a_key_belongs_to_one_request_that_succeeded) {
    fitd *d = fitd_start(NULL);
    ck_assert_int_eq(post(d, "/v1/datasets?name=-", "k", TABLE).code, 422);
    ck_assert_int_eq(post(d, "/v1/datasets?name=t", "k", TABLE).code, 201);
    ASSERT_CONTAINS(post(d, "/v1/datasets?name=t", "k", TABLE "5,6\n").body.data, "different request");
    ASSERT_CONTAINS(post(d, "/v1/datasets?name=u", "k", TABLE).body.data, "different request");
    ASSERT_CONTAINS(post(d, "/v1/datasets", format("%0256d", 0), TABLE).body.data, "1 to 255");
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets"), "items"), 1);
}

TEST(repeats_at_the_same_time_share_one_job) {
    fitd *d = with_iris(fitd_start(NULL));
    const char *body = quoted("%s", IRIS_TRAINING);
    int repeats[24];
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        repeats[i] = begin_raw(
            d,
            format("POST /v1/models?wait=%zu HTTP/1.0\r\nIdempotency-Key: k\r\nContent-Length: %zu\r\n\r\n%s",
                   50 + i, strlen(body), body));
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        ASSERT_CONTAINS(finish_raw(repeats[i]), "\"id\":\"iris@2\"");
    ask(d, 204, "DELETE", "/v1/datasets/iris@1", NULL);
    restart_after(d, "");
    ck_assert_str_eq(id_from(post(d, "/v1/models", "k", IRIS_TRAINING)), "2");
    ck_assert_uint_eq(count_at(get(d, "/v1/jobs"), "items"), 2);
}

TEST(a_late_repeat_does_not_undo_a_rollback) {
    fitd *d = with_iris(fitd_start(NULL));
    train(d, IRIS_TRAINING);
    ck_assert_int_eq(post(d, "/v1/models/iris@2/promote", "k", "").code, 200);
    ask(d, 200, "POST", "/v1/models/iris@1/promote", NULL);
    ck_assert_str_eq(id_from(post(d, "/v1/models/iris@2/promote", "k", "")), "iris@2");
    ck_assert_str_eq(text_at(get(d, "/v1/models/iris"), "id"), "iris@1");
}

TEST(keys_are_kept_apart_by_owner) {
    const char *path = format("%s/tokens", temporary_folder());
    write_file(path, span_of("write old ada\nwrite new ada\nwrite other bob\nread weak ada\n"));
    fitd *d = fitd_start(LIST("--tokens", path));
    static const struct {
        const char *token, *reply;
    } turns[] = {{"old", "t@1"}, {"new", "t@1"}, {"other", "t@2"}, {"weak", "forbidden"}};
    for (size_t i = 0; i < COUNT_OF(turns); i++) {
        d->token = turns[i].token;
        ASSERT_CONTAINS(post(d, "/v1/datasets?name=t", "k", TABLE).body.data, turns[i].reply);
    }
}
