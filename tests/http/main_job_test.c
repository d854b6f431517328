/* From an upload to predictions, across restarts, and what is said of bad requests on the way. */
#include <stdlib.h>

#include "tests/support/serving.h"

TEST(a_table_goes_from_upload_to_predictions) {
    fitd *d = with_iris(fitd_start(NULL));
    ASSERT_JSON(at(get(d, "/v1/datasets/iris/rows?offset=149"), "rows"), "[[5.9,3,5.1,1.8,'virginica']]");
    const cJSON *model = get(d, "/v1/models/iris");
    ck_assert_str_eq(text_at(model, "dataset"), "iris@1");
    ASSERT_CLOSE(number_at(model, "split.test_rows"), 38, 0);
    ASSERT_CLOSE(number_at(get(d, "/v1/models/iris/confusion"), "accuracy"),
                 number_at(model, "metrics.test.accuracy"), 0);
    ck_assert_uint_eq(count_at(get(d, "/v1/models/iris/roc"), "curves"), 3);
    const cJSON *by_position = ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    ASSERT_JSON(at(by_position, "predictions"), "['setosa']");
    const cJSON *from_csv =
        ask(d, 200, "POST", "/v1/models/iris/predict?keep=id",
            "petal_width,id,petal_length,sepal_width,sepal_length\n0.2,007,1.4,3.5,5.1\n");
    ck_assert(cJSON_Compare(at(from_csv, "probabilities"), at(by_position, "probabilities"), true));
    ASSERT_JSON(at(from_csv, "kept.id"), "['007']");
}

TEST(a_scored_table_can_keep_all_of_its_columns) {
    fitd *d = with_iris(fitd_start(NULL));
    const char *path = "/v1/models/iris/predict?keep_all=true";
    const char *tables[] = {
        "\"a,b\",petal_width,petal_length,sepal_width,sepal_length\n007,0.2,1.4,3.5,5.1\n",
        "[{\"a,b\":\"007\",\"petal_width\":0.2,\"petal_length\":1.4,\"sepal_width\":3.5,\"sepal_length\":5.1}"
        "]"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const cJSON *reply = ask(d, 200, "POST", path, tables[i]);
        ASSERT_JSON(at(reply, "predictions"), "['setosa']");
        ASSERT_JSON(at(reply, "kept.a,b"), "['007']");
        ck_assert_uint_eq(count_at(reply, "kept"), 5);
    }
}

TEST(a_job_shows_its_request) {
    fitd *d = with_iris(fitd_start(NULL));
    ck_assert_str_eq(text_at(get(d, "/v1/jobs/1"), "request.dataset"), "iris@1");
    ck_assert_str_eq(text_at(get(d, "/v1/jobs/1"), "request.target"), "species");
}

TEST(what_was_acknowledged_survives_a_kill) {
    fitd *d = with_iris(fitd_start(NULL));
    const char *before = json_string(ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER));
    const char *job = text_at(ask(d, 202, "POST", "/v1/models", IRIS_TRAINING), "id");
    fitd_kill(d);
    ck_assert(fitd_launch(d));
    ck_assert_str_eq(json_string(ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER)), before);
    ck_assert_str_eq(text_at(get(d, format("/v1/jobs/%s?wait=60", job)), "result.id"), "iris@2");
    ck_assert_uint_eq(count_at(get(d, "/v1/models"), "items"), 2);
}

TEST(a_model_outlives_its_dataset) {
    fitd *d = with_iris(fitd_start(NULL));
    ask(d, 204, "DELETE", "/v1/datasets/iris@1", NULL);
    ask(d, 404, "GET", "/v1/datasets/iris", NULL);
    ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    get(d, "/v1/models/iris/roc");
    ck_assert_str_eq(text_at(upload_sample(d, "iris"), "id"), "iris@2");
}

TEST(gaps_that_all_fall_in_the_test_rows_get_the_training_median) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x,y\n1,1\n2,2\n90,90\n,5\n"));
    train(d, "{'name':'m','dataset':'t','target':'y','estimator':'LinearRegression','split':{'test_size':0."
             "25,'shuffle':false}}");
    ASSERT_CLOSE(number_at(ask(d, 200, "POST", "/v1/models/m/predict", "{'rows':[[null]]}"), "predictions.0"),
                 2, 1e-9);
}

TEST(a_column_without_gaps_gets_its_mean_after_an_expansion) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x,g,y\n1,0,1\n2,,2\n9,0,9\n4,0,4\n1,0,1\n1,0,1\n"));
    train(d, "{'name':'m','dataset':'t','target':'y','estimator':'LinearRegression','split':{'test_size':0},"
             "'steps':[{'step':'PolynomialFeatures'}]}");
    ASSERT_CLOSE(
        number_at(ask(d, 200, "POST", "/v1/models/m/predict", "{'rows':[[null,0]]}"), "predictions.0"), 3,
        1e-9);
}

TEST(a_split_needs_no_body) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x\n1\n2\n3\n4\n"));
    ASSERT_CLOSE(number_at(ask(d, 201, "POST", "/v1/datasets/t/split", NULL), "test.rows"), 1, 0);
    ASSERT_CLOSE(number_at(ask(d, 201, "POST", "/v1/datasets/t/split", "{'random_state':null}"), "test.rows"),
                 1, 0);
}

TEST(a_bad_training_request_names_its_field_and_queues_nothing) {
    static const struct {
        const char *members, *field, *says;
    } cases[] = {
        {"'target':'specie'", "target", "\"species\""},
        {"'target':'species','estimator':'Rige'", "estimator", "\"Ridge\""},
        {"'target':'species','estimator':'Ridge'", "target", "classifier"},
        {"'target':'sepal_width','estimator':'Ridge','params':{'alpha':-1}", "params.alpha", "alpha"},
        {"'target':'sepal_width','estimator':'Ridge','params':{'alhpa':1}", "params.alhpa", "\"alpha\""},
        {"'target':'species','split':{'test_size':1.5}", "split.test_size", "test_size"},
        {"'target':'species','features':['species']", "features", "target"},
        {"'target':'species','name':'a b'", "name", "letters"},
    };
    fitd *d = fitd_start(NULL);
    upload_sample(d, "iris");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *error =
            ask(d, 422, "POST", "/v1/models", format("{'dataset':'iris',%s}", cases[i].members));
        ck_assert_str_eq(text_at(error, "field"), cases[i].field);
        ASSERT_CONTAINS(text_at(error, "error"), cases[i].says);
    }
    ask(d, 400, "POST", "/v1/models", "{'dataset':");
    ck_assert_uint_eq(count_at(get(d, "/v1/jobs"), "items"), 0);
}

TEST(a_second_daemon_on_the_same_folder_is_refused) {
    fitd *first = fitd_start(NULL), *second = fitd_make(NULL);
    second->folder = first->folder;
    ck_assert(!fitd_launch(second));
    ASSERT_CONTAINS(fitd_log(second), "Another fitd");
}

TEST(a_database_from_a_newer_fitd_is_refused_untouched) {
    fitd *d = with_iris(fitd_start(NULL));
    fitd_stop(d);
    const char *path = format("%s/catalog.db", d->folder);
    edit_database(d, "catalog", "PRAGMA user_version = 9999");
    span before = read_file(path);
    ck_assert(!fitd_launch(d));
    ASSERT_CONTAINS(fitd_log(d), "newer fitd");
    ck_assert(span_equal(read_file(path), before));
}

TEST(the_demo_prints_its_results_and_stops_cleanly) {
    const char *log = format("%s/log", temporary_folder());
    ck_assert_int_eq(
        system(format("FITD_LISTEN=127.0.0.1:0 docs/examples/demo.sh ${FITD_BINARY:-build/fitd} >%s 2>&1 & "
                      "until grep -qs Ctrl-C %s; do kill -0 $! || exit 1; sleep 0.05; done; kill $!; wait $!",
                      log, log)),
        0);
    ASSERT_CONTAINS(read_file(log).data, "AUC: 0.9");
    ASSERT_CONTAINS(read_file(log).data, "\"predictions\":[0]");
}
