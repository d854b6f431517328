/* Replicas, folders of exported models, and backups. `make test-deploy` repeats the first with the real
 * Litestream. */
#include <stdlib.h>

#include "tests/support/serving.h"

static const char *answering_model(fitd *d, const char *ref) {
    return text_at(ask(d, 200, "POST", format("/v1/models/%s/predict", ref), ONE_FLOWER), "model");
}

static void close_connection(void *connection) {
    sqlite3_close(connection);
}

static fitd *start_followed_writer(void) {
    fitd *writer = with_iris(fitd_start(NULL));
    MUST(arena_defer(test_cx, test_memory, close_connection, attach_as_litestream(writer, "catalog")));
    return writer;
}

TEST(a_replica_follows_promotions_and_deletions) {
    fitd *writer = start_followed_writer(), *replica = fitd_start(LIST("--replica"));
    ask(replica, 503, "GET", "/readyz", NULL);
    ASSERT_CONTAINS(text_at(ask(replica, 503, "POST", "/v1/models/iris/predict", ONE_FLOWER), "error"),
                    "no copy");
    EVENTUALLY((copy_catalog(writer, replica), status_of(replica, "GET", "/readyz") == 200));
    ck_assert_str_eq(answering_model(replica, "iris"), "iris@1");
    ck_assert_str_eq(json_string(get(replica, "/v1/models/iris/roc")),
                     json_string(get(writer, "/v1/models/iris/roc")));

    train(writer, IRIS_TRAINING);
    ask(writer, 200, "POST", "/v1/models/iris@2/promote", "");
    copy_catalog(writer, replica);
    EVENTUALLY(text_equal(answering_model(replica, "iris"), "iris@2"));
    for (const char *const *id = LIST("iris@1", "iris@2"); *id; id++) {
        ask(writer, 200, "POST", "/v1/models/iris/rollback", "");
        copy_catalog(writer, replica);
        EVENTUALLY(text_equal(answering_model(replica, "iris"), *id));
    }
    ck_assert_str_eq(json_string(get(replica, "/v1/models/iris/history")),
                     json_string(get(writer, "/v1/models/iris/history")));
    ask(writer, 204, "DELETE", "/v1/models/iris@1", NULL);
    copy_catalog(writer, replica);
    EVENTUALLY(status_of(replica, "GET", "/v1/models/iris@1/schema") == 404);

    ASSERT_CONTAINS(text_at(ask(replica, 405, "POST", "/v1/models", IRIS_TRAINING), "error"), "read-only");
    ask(replica, 405, "DELETE", "/v1/models/iris@2", NULL);
    ask(replica, 409, "GET", "/v1/models/iris/roc?on=train", NULL);
}

TEST(a_stale_replica_is_not_ready_but_still_predicts) {
    fitd *writer = start_followed_writer(), *replica = fitd_start(LIST("--replica", "--max-lag", "1"));
    EVENTUALLY((copy_catalog(writer, replica), status_of(replica, "GET", "/readyz") == 200));
    EVENTUALLY(status_of(replica, "GET", "/readyz") == 503);
    ck_assert_str_eq(answering_model(replica, "iris"), "iris@1");
}

static const char *folder_with(span file, const char *const *names) {
    const char *folder = temporary_folder();
    for (; *names; names++)
        write_file(format("%s/%s", folder, *names), file);
    return folder;
}

static span exported_iris(void) {
    return send_request(with_iris(fitd_start(NULL)), "GET", "/v1/models/iris/export", (span){0}, NULL).body;
}

TEST(a_folder_of_exports_is_served_with_no_data_folder) {
    span file = exported_iris();
    fitd *d =
        fitd_start(LIST("--models", folder_with(file, LIST("a.fitd", "b@10.fitd", "b@9.fitd", "notes.txt"))));
    get(d, "/readyz");
    ck_assert_str_eq(answering_model(d, "a"), "a@1");
    ck_assert_str_eq(answering_model(d, "b"), "b@10");
    ck_assert_str_eq(answering_model(d, "b@9"), "b@9");
    ck_assert_uint_eq(count_at(get(d, "/v1/models"), "items"), 3);
    get(d, "/v1/models/a/confusion");
    ask(d, 405, "POST", "/v1/models/b@9/promote", "");
    ask(d, 405, "POST", "/v1/models/b/rollback", "");
    ASSERT_JSON(at(get(d, "/v1/models/b/history"), "items.0.model"), "'b@10'");
    ck_assert_int_ne(access(d->folder, F_OK), 0);

    d = fitd_start(LIST("--models", folder_with(file, LIST("iris@3.fitd")), "--model-name", "flowers"));
    ck_assert_str_eq(answering_model(d, "flowers"), "flowers@3");
}

TEST(a_folder_that_cannot_be_served_stops_the_start) {
    span file = exported_iris();
    const char *cases[][2] = {
        {temporary_folder(), "holds no model"},
        {folder_with((span){file.data, file.size - 1}, LIST("cut.fitd")), "cut.fitd"},
        {folder_with(file, LIST("a.fitd", "a@1.fitd")), "both be a@1"},
        {folder_with(file, LIST("my model.fitd")), "cannot name a model"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fitd *d = fitd_make(NULL);
        d->flags = LIST("--models", cases[i][0]);
        ck_assert(!fitd_launch(d));
        ASSERT_CONTAINS(fitd_log(d), cases[i][1]);
    }
}

TEST(a_backup_of_a_live_folder_serves_as_a_data_folder) {
    fitd *live = with_iris(fitd_start(NULL)), *restored = fitd_make(NULL);
    const char *command = format("${FITD_BINARY:-build/fitd} backup %s --data %s 2>%s", restored->folder,
                                 live->folder, restored->log_path);
    ck_assert_int_eq(system(command), 0);
    ck_assert_int_ne(system(command), 0);
    ASSERT_CONTAINS(fitd_log(restored), "already exists");
    ck_assert(fitd_launch(restored));
    ck_assert_str_eq(json_string(get(restored, "/v1/models/iris")),
                     json_string(get(live, "/v1/models/iris")));
    ck_assert_str_eq(text_at(train(restored, IRIS_TRAINING), "id"), "iris@2");
}

TEST(a_revised_threshold_reaches_a_replica_and_a_model_folder) {
    fitd *writer = start_followed_writer(), *replica = fitd_start(LIST("--replica"));
    upload(writer, "name=t", span_of("x,y\n1,no\n2,no\n3,yes\n4,yes\n"));
    train(writer,
          "{'name':'m','dataset':'t','target':'y','estimator':'LogisticRegression','split':{'test_size':0}}");
    ask(writer, 201, "POST", "/v1/models/m/revise", "{'threshold':0.1,'promote':true}");
    EVENTUALLY((copy_catalog(writer, replica), status_of(replica, "GET", "/readyz") == 200));
    span file = send_request(writer, "GET", "/v1/models/m/export", (span){0}, NULL).body;
    fitd *readers[] = {replica, fitd_start(LIST("--models", folder_with(file, LIST("m.fitd"))))};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        assert_matches(ask(readers[i], 200, "POST", "/v1/models/m/predict", "[[2]]"),
                       parse(quoted("{'predictions':['yes'],'threshold':0.1}")), 0, "a reader");
}
