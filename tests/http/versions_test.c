/* Promotion, pruning, export and import. */
#include <sys/socket.h>

#include "core/pipeline/model.h"
#include "tests/support/serving.h"

static const char *served(fitd *d) {
    return text_at(ask(d, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER), "model");
}

static const char *ids_in(const cJSON *list) {
    const char *ids = "";
    const cJSON *item;
    cJSON_ArrayForEach(item, at(list, "items"))
        ids = format("%s %s", ids, text_at(item, "id"));
    return ids;
}

TEST(keep_last_spares_the_promoted_version_and_numbers_are_never_reused) {
    fitd *d = with_iris(fitd_start(NULL));
    for (int i = 0; i < 3; i++)
        ask(d, 200, "POST", "/v1/models?wait=50&keep_last=2", IRIS_TRAINING);
    ck_assert_str_eq(ids_in(get(d, "/v1/models")), " iris@4 iris@3 iris@1");
    ck_assert_str_eq(served(d), "iris@1");
    ask(d, 409, "DELETE", "/v1/models/iris@1", NULL);
    ask(d, 204, "DELETE", "/v1/models/iris?all=true", NULL);
    ask(d, 404, "POST", "/v1/models/iris/predict", ONE_FLOWER);
    train(d, IRIS_TRAINING);
    ck_assert_str_eq(served(d), "iris@5");
}

TEST(a_deleted_model_takes_its_fitted_values_out_of_its_job) {
    fitd *d = with_iris(fitd_start(NULL));
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    ck_assert_str_eq(json_string(get(d, "/v1/jobs/1/result")), json_string(get(d, "/v1/models/iris")));
    ask(d, 204, "DELETE", "/v1/models/iris@1", NULL);
    const cJSON *result = get(d, "/v1/jobs/1/result");
    ck_assert(cJSON_IsNull(at(result, "fitted")));
    ck_assert_double_gt(number_at(result, "metrics.test.accuracy"), 0.9);
}

typedef struct {
    int connection;
    const char *request;
    atomic_bool *stop;
    size_t answered, failed;
    pthread_t thread;
} caller;

static void *predict_until_stopped(void *argument) {
    caller *p = argument;
    while (!p->failed && (!p->answered || !atomic_load(p->stop))) {
        char reply[2048] = "";
        ssize_t size = 0, got = send(p->connection, p->request, strlen(p->request), MSG_NOSIGNAL);
        while (got > 0 && !strstr(reply, "}\n"))
            size += got = read(p->connection, reply + size, sizeof reply - 1 - (size_t)size);
        p->failed += !strstr(reply, "\"predictions\":[\"setosa\"]");
        p->answered++;
    }
    return NULL;
}

TEST(no_prediction_fails_while_versions_come_and_go) {
    fitd *d = with_iris(fitd_start(NULL));
    span file = send_request(d, "GET", "/v1/models/iris/export", (span){0}, NULL).body;
    atomic_bool stop = false;
    caller load[4];
    for (size_t i = 0; i < COUNT_OF(load); i++) {
        load[i] = (caller){
            connect_to(d),
            quoted(
                "POST /v1/models/iris%s/predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n%s",
                i % 2 ? "@latest" : "", strlen(ONE_FLOWER), ONE_FLOWER),
            &stop};
        pthread_create(&load[i].thread, NULL, predict_until_stopped, &load[i]);
    }
    for (int version = 2; version < 30; version += 2) {
        send_request(d, "POST", "/v1/models/import?name=iris&promote=true", file, NULL);
        ck_assert_str_eq(served(d), format("iris@%d", version));
        ask(d, 200, "POST", format("/v1/models/iris@%d/promote", version - 1), NULL);
        ck_assert_str_eq(served(d), format("iris@%d", version - 1));
        ask(d, 204, "DELETE", format("/v1/models/iris@%d", version), NULL);
        send_request(d, "POST", "/v1/models/import?name=iris&promote=true&keep_last=1", file, NULL);
    }
    atomic_store(&stop, true);
    for (size_t i = 0; i < COUNT_OF(load); i++) {
        pthread_join(load[i].thread, NULL);
        ck_assert_uint_eq(load[i].failed, 0);
    }
    ck_assert_str_eq(ids_in(get(d, "/v1/models")), " iris@29 iris@27");
}

static response import(fitd *d, span file) {
    return send_request(d, "POST", "/v1/models/import?name=copy", file, NULL);
}

TEST(an_export_works_elsewhere_but_claims_no_dataset_there) {
    fitd *source = with_iris(fitd_start(NULL)), *d = fitd_start(NULL);
    span file = send_request(source, "GET", "/v1/models/iris/export", (span){0}, NULL).body;
    upload_sample(d, "iris");
    ck_assert_int_eq(import(d, file).code, 201);
    fitd_kill(d);
    ck_assert(fitd_launch(d));
    const cJSON *original = get(source, "/v1/models/iris"), *copy = get(d, "/v1/models/copy");
    for (const char *const *key = LIST("metrics", "fitted", "params", "features", "classes", "split"); *key;
         key++)
        ck_assert_str_eq(json_string(at(copy, *key)), json_string(at(original, *key)));
    ASSERT_JSON(at(copy, "dataset"), "null");
    ASSERT_JSON(at(copy, "imported"), "{'dataset':'iris@1'}");
    ck_assert_str_eq(
        json_string(at(ask(d, 200, "POST", "/v1/models/copy/predict", ONE_FLOWER), "probabilities")),
        json_string(at(ask(source, 200, "POST", "/v1/models/iris/predict", ONE_FLOWER), "probabilities")));
    get(d, "/v1/models/copy/roc");
    ask(d, 409, "GET", "/v1/models/copy/roc?on=train", NULL);
    get(d, "/v1/models/copy/roc?dataset=iris");
}

/* The file with one member of its summary replaced, and a checksum to match. */
static span rewritten(span file, const char *key, const char *value) {
    model *m;
    MUST(model_load(test_cx, file, test_memory, &m));
    json_set((cJSON *)m->summary, key, cJSON_CreateRaw(quoted("%s", value)));
    BUFFER(out, test_cx);
    MUST(model_save(test_cx, m, &out));
    return keep_contents(&out);
}

TEST(an_imported_file_is_distrusted) {
    fitd *d = with_iris(fitd_start(NULL));
    span file = send_request(d, "GET", "/v1/models/iris/export", (span){0}, NULL).body;
    ASSERT_CONTAINS(import(d, (span){file.data, file.size - 1}).body.data, "checksum");
    ASSERT_CONTAINS(import(d, span_of("")).body.data, "not a fitd model");
    static const char *const edits[][2] = {
        {"id", "'iris@1'"},  {"promoted", "true"},
        {"Name", "'iris'"},  {"fitted", "{}"},
        {"target", "3"},     {"metrics", "{'train':{'r2':'x'},'test':null}"},
        {"warnings", "[1]"}, {"target", "'a'},{'id':'iris@1'"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        ck_assert_msg(import(d, rewritten(file, edits[i][0], edits[i][1])).code == 422, "%s", edits[i][0]);
    ck_assert_str_eq(ids_in(get(d, "/v1/models")), " iris@1");
    ASSERT_JSON(at(parse(import(d, rewritten(file, "estimator", "'SVC'")).body.data), "estimator"),
                "'LogisticRegression'");
}
