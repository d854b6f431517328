/* A writer and its workers, through a real NATS server on loopback. */
#include <stdlib.h>

#include "core/jobs/relay.h"
#include "core/jobs/task.h"
#include "core/pipeline/model.h"
#include "core/store/heartbeat.h"
#include "tests/support/cluster.h"
#include "tests/support/faults.h"
#include "tests/support/outcomes.h"

#define SEARCH                                                                                               \
    "{'kind':'search','name':'found','dataset':'iris','target':'species','estimator':'LogisticRegression',"  \
    "'grid':{'C':[0.1,1,10],'max_iter':[1,100],'class_weight':[null,{'absent':2}]}}"
#define ENDLESS                                                                                              \
    "'dataset':'iris','target':'sepal_length','estimator':'SGDRegressor','params':{'max_iter':1e9,'tol':"    \
    "null}"

static const char *submit(fitd *d, const char *path, const char *request) {
    return format("/v1/jobs/%s", text_at(ask(d, 202, "POST", path, request), "id"));
}

static const cJSON *finished(fitd *d, const char *job) {
    return get(d, format("%s?wait=40", job));
}

static bool waits_because(fitd *d, const char *job, const char *reason) {
    const char *waiting = json_text(get(d, job), "waiting");
    return waiting && strstr(waiting, reason);
}

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void forget_times(cJSON *node) {
    cJSON_DeleteItemFromObject(node, "fit_seconds");
    cJSON_DeleteItemFromObject(node, "created_at");
    for (cJSON *child = node->child; child; child = child->next)
        forget_times(child);
}

static const char *timeless_result(fitd *d, const char *path, const char *request) {
    cJSON *result = (cJSON *)run_job(d, path, request);
    forget_times(result);
    return json_string(result);
}

static fitd *with_table(fitd *d) {
    upload_sample(d, "iris");
    ask(d, 201, "POST", "/v1/datasets/iris/append",
        "sepal_length,sepal_width,petal_length,petal_width,species\n5,3,1.5,0.3,setosa\n");
    return d;
}

LOOP_TEST(jobs_give_the_same_results_on_other_machines, 2) {
    static const char *const requests[][2] = {
        {"/v1/analyses", SEARCH},
        {"/v1/models", "{'name':'m','dataset':'iris','target':'species','estimator':'RandomForestClassifier',"
                       "'params':{'n_estimators':5},'split':{'test_dataset':'iris@1'}}"},
        {"/v1/analyses",
         "{'kind':'cross_validation','dataset':'iris','target':'petal_width','estimator':'Ridge'}"},
        {"/v1/analyses",
         "{'kind':'learning_curve','dataset':'iris','target':'species','estimator':'GaussianNB'}"},
        {"/v1/analyses", "{'kind':'regression','dataset':'iris','target':'petal_width'}"},
        {"/v1/models",
         "{'dataset':'iris','name':'blend','target':'petal_width','estimator':'BlendRegressor','params':{'"
         "estimators':[{'estimator':'Ridge','steps':[{'step':'TargetEncoder'}]},{'estimator':'"
         "HistGradientBoostingRegressor'},{'estimator':'Lasso','params':{'max_iter':1}}]}}"},
        {"/v1/models",
         "{'name':'gated','dataset':'iris','target':'species','estimator':'DecisionTreeClassifier'}"},
        {"/v1/models", "{'name':'gated','dataset':'iris','target':'species','estimator':'GaussianNB',"
                       "'promote':'if_better'}"},
        {"/v1/analyses", "{'kind':'compare','models':['gated@1','gated@2'],'dataset':'iris'}"},
    };
    nats_server *queue = nats_start(NULL);
    fitd *alone = with_table(fitd_start(NULL));
    fitd *writer = with_table(writer_start(queue, LIST("--workers", _i ? "1" : "0", "--name", "home")));
    fitd *a = worker_start(queue, writer, LIST("--name", "a", "--workers", "2"));
    worker_start(queue, writer, LIST("--name", "b"));
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        const char *here = timeless_result(alone, requests[i][0], requests[i][1]);
        const char *there = timeless_result(writer, requests[i][0], requests[i][1]);
        size_t same = 0;
        while (here[same] && here[same] == there[same])
            same++;
        same -= MIN(same, 100);
        ck_assert_msg(text_equal(here, there), "%s:\n%.300s\n%.300s", requests[i][1], here + same,
                      there + same);
    }
    const char *ran_on = json_string(at(get(writer, "/v1/jobs/1"), "ran_on"));
    ck_assert_msg(strlen(ran_on) > 2 && !strstr(ran_on, "home") == !_i, "%s", ran_on);
    if (!_i) /* the six jobs were cut into many tasks */
        ck_assert_double_gt(series_value(writer, "fitd_tasks_finished_total"), 20);
    ck_assert_uint_le(occurrences(fitd_log(a), "Fetched a table"), 2);
    ask(writer, 200, "POST", "/v1/models/found/predict", ONE_FLOWER);
}

TEST(a_job_says_why_it_waits_and_survives_the_loss_of_the_queue_and_the_writer) {
    nats_server *queue = nats_start(NULL);
    fitd *writer = with_table(writer_start(queue, LIST("--workers", "0")));
    const char *job = submit(writer, "/v1/analyses", SEARCH);
    EVENTUALLY(waits_because(writer, job, "No worker has taken it"));
    nats_kill(queue);
    EVENTUALLY(waits_because(writer, job, "NATS"));
    fitd_kill(writer);
    ck_assert(fitd_launch(writer));
    queue->folder = temporary_folder();
    nats_launch(queue);
    worker_start(queue, writer, LIST("--name", "late"));
    ASSERT_JSON(at(finished(writer, job), "ran_on"), "['late']");
    ck_assert_uint_eq(count_at(get(writer, "/v1/models"), "items"), 1);
}

TEST(a_killed_workers_task_moves_on_and_other_owners_pass_it_until_it_is_cancelled) {
    const char *tokens = format("%s/tokens", temporary_folder());
    write_file(tokens, span_of("write first-token\nwrite second-token\nworker worker-token\n"));
    nats_server *queue = nats_start(NULL);
    fitd *writer = writer_start(queue, LIST("--workers", "0", "--tokens", tokens, "--queue-timeout", "1"));
    writer->token = "worker-token";
    fitd *first = worker_start(queue, writer, LIST("--name", "a"));
    ask(writer, 403, "GET", "/v1/datasets", NULL);
    ask(writer, 403, "POST", "/v1/models/m/predict", ONE_FLOWER);
    writer->token = "first-token";
    const char *endless = submit(with_table(writer), "/v1/models", "{" ENDLESS "}");
    EVENTUALLY(job_is(writer, endless, "running"));
    fitd_kill(first);
    writer->token = "worker-token";
    fitd *second = worker_start(queue, writer, LIST("--name", "b"));
    writer->token = "second-token";
    EVENTUALLY(count_at(get(writer, endless), "ran_on") == 2);
    train(writer, IRIS_TRAINING);
    ck_assert(job_is(writer, endless, "running"));
    ask(writer, 200, "POST", format("%s/cancel", endless), NULL);
    EVENTUALLY(strstr(fitd_log(second), "A task was given back"));
}

TEST(a_worker_that_is_too_small_leaves_the_task_to_another) {
    nats_server *queue = nats_start(NULL);
    fitd *writer = writer_start(queue, LIST("--workers", "0"));
    upload(writer, "name=table", noise_table(400 * KIB));
    worker_start(queue, writer, LIST("--memory", "32M"));
    const char *job = submit(
        writer, "/v1/models",
        "{'dataset':'table','target':'y','estimator':'ExtraTreesRegressor','params':{'n_estimators':250}}");
    EVENTUALLY(waits_because(writer, job, "more than 32 MiB"));
    worker_start(queue, writer, NULL);
    ck_assert_str_eq(text_at(finished(writer, job), "status"), "succeeded");
}

/* From here the test plays the worker. */
static const cJSON *claim(fitd *writer, long code, const char *offer, const char *version) {
    return ask(writer, code, "POST",
               format("/v1/tasks?offer=%s&name=w&memory=1000000&version=%s", offer, version), "");
}

static const char *claim_task(fitd *writer, const char *offer) {
    const cJSON *granted;
    const char *version = text_at(get(writer, "/healthz"), "version");
    EVENTUALLY(cJSON_IsObject(granted = at(claim(writer, 200, offer, version), "task")));
    return format("/v1/tasks/%.0f", number_at(granted, "id"));
}

static long hand_in(fitd *writer, const char *task_path, task_outcome outcome) {
    BUFFER(body, test_cx);
    MUST(task_outcome_save(test_cx, &outcome, &body));
    return send_request(writer, "POST", format("%s/outcome", task_path), buffer_span(&body), NULL).code;
}

TEST(outcomes_are_checked_and_a_model_is_published_once) {
    fitd *alone = with_iris(fitd_start(NULL));
    span good = send_request(alone, "GET", "/v1/models/iris/export", (span){0}, NULL).body;
    upload_sample(alone, "iris");
    train(alone, IRIS_TRAINING);
    span of_another_table = send_request(alone, "GET", "/v1/models/iris@2/export", (span){0}, NULL).body;
    nats_server *queue = nats_start(NULL);
    fitd *writer = writer_start(queue, LIST("--workers", "0"));
    upload_sample(writer, "iris");
    const char *job = submit(writer, "/v1/models", IRIS_TRAINING), *offer = nats_take_offer(queue);
    ASSERT_CONTAINS(text_at(claim(writer, 409, offer, "0.0.1"), "error"), "same version");
    ck_assert(waits_because(writer, job, "version"));
    const char *task_path = claim_task(writer, offer);
    ask(writer, 200, "POST", format("%s/progress?progress=0.5", task_path), "");
    ASSERT_CLOSE(number_at(get(writer, job), "progress"), 0.5, 0);
    const task_outcome bad[] = {
        {OUTCOME_FINISHED, .model = {good.data, good.size - 1}},
        {OUTCOME_FINISHED, .model = of_another_table},
        {OUTCOME_FINISHED, .result = span_of("{}")},
        {OUTCOME_FINISHED, .result = span_of("[]"), .model = good},
        {OUTCOME_FITS},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_int_eq(hand_in(writer, task_path, bad[i]) / 100, 4);
    ck_assert(job_is(writer, job, "running"));
    ck_assert_int_eq(hand_in(writer, task_path, (task_outcome){OUTCOME_FINISHED, .model = good}), 204);
    ck_assert_int_eq(hand_in(writer, task_path, (task_outcome){OUTCOME_FINISHED, .model = good}), 404);
    ck_assert(job_is(writer, job, "succeeded"));
    ck_assert_uint_eq(count_at(get(writer, "/v1/models"), "items"), 1);
}

static double drift_rows(fitd *d) {
    return number_at(get(d, "/v1/models/churn@1/drift"), "rows");
}

TEST(a_replicas_records_and_drift_counts_reach_the_writer) {
    enum { ROWS = 50000 }; /* more than one message holds */
    nats_server *queue = nats_start(NULL);
    fitd *writer = with_churn(writer_start(queue, NULL)),
         *replica = fitd_make(LIST("--replica", "--queue", queue->url));
    ask(writer, 200, "POST", "/v1/models/churn@2/shadow", "");
    copy_catalog(writer, replica);
    ck_assert(fitd_launch(replica));
    fitd_stop(writer);
    predict_with_ids(replica, customers(5000, ROWS));
    fitd_stop(replica);
    ck_assert(fitd_launch(writer));
    EVENTUALLY(live_count(writer, "churn@1", "recorded") == ROWS &&
               live_count(writer, "churn@2", "recorded") == ROWS);
    ASSERT_JSON(at(send_outcomes(writer, customers(5000 + ROWS - 10, 20)), "matched"), "10");
    EVENTUALLY(drift_rows(writer) == ROWS);
}

TEST(a_replicas_messages_are_checked_and_repeats_add_nothing) {
    nats_server *queue = nats_start(NULL);
    fitd *writer = with_churn(writer_start(queue, NULL));
    relay r = {0};
    broker_settings settings = {queue->url, "fitd", .timeout = 10};
    MUST(relay_start_sending(test_cx, &r, &settings));
    prediction_batch batch = {{.name = "churn"}, heartbeat_clock(), 1, 1, (double[]){0.3, 0.7}, {"a", 2}};
    text_format(batch.version.id, sizeof batch.version.id, "churn@1");
    text_format(batch.version.created_at, sizeof batch.version.created_at, "%s",
                text_at(get(writer, "/v1/models/churn@1"), "created_at"));
    const prediction_batch *list[] = {&batch};
    MUST(r.outbox.send(test_cx, &r.outbox, span_of("nonsense")));
    MUST(outbox_send_predictions(test_cx, &r.outbox, list, 1, &(size_t){0})); /* with too few outputs */
    SCRATCH(tmp, test_cx);
    model *m;
    drift_counts counts;
    MUST(model_load(test_cx, send_request(writer, "GET", "/v1/models/churn@1/export", (span){0}, NULL).body,
                    tmp, &m));
    MUST(drift_counts_make(test_cx, m->drift.slots, tmp, &counts));
    drift_counts_add_rows(&counts, 7, (double)time(NULL), (double)time(NULL));
    int64_t key = strtol(
        query_database(writer->folder, "catalog", "SELECT key FROM versions WHERE version = 1"), NULL, 10);
    for (size_t i = 0; i < 2; i++)
        MUST(outbox_send_drift(test_cx, &r.outbox, key, &counts));
    batch.width = 2;
    MUST(outbox_send_predictions(test_cx, &r.outbox, list, 1, &(size_t){0}));
    relay_close(&r);
    broker_unload();
    EVENTUALLY(live_count(writer, "churn@1", "recorded") == 1);
    ck_assert_uint_eq(occurrences(fitd_log(writer), "records were dropped"), 2);
    ASSERT_CLOSE(drift_rows(writer), 7, 0);
}

TEST(nats_can_need_a_password_and_tls) {
    const char *home = temporary_folder(), *certificate = format("%s/cert", home),
               *key = format("%s/key", home);
    ck_assert_int_eq(
        system(format("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=nats "
                      "-addext subjectAltName=DNS:localhost -out %s -keyout %s 2>/dev/null",
                      certificate, key)),
        0);
    nats_server *queue =
        nats_start(LIST("--user", "u", "--pass", "hidden", "--tlscert", certificate, "--tlskey", key));
    const char *by_name = format("tls://u:hidden@localhost:%d", queue->port);
    const char *const *const refused[] = {
        LIST("--queue", by_name),
        LIST("--queue", format("tls://u:hidden@127.0.0.1:%d", queue->port), "--queue-ca", certificate),
        LIST("--queue", format("tls://u:hidden-wrong@localhost:%d", queue->port), "--queue-ca", certificate),
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        fitd *d = with_iris(fitd_start(refused[i])); /* it trains by itself meanwhile */
        EVENTUALLY(strstr(fitd_log(d), "NATS cannot be used"));
        ck_assert(!strstr(fitd_log(d), "hidden"));
        fitd_stop(d);
    }
    queue->url = by_name;
    fitd *writer = writer_start(queue, LIST("--workers", "0", "--queue-ca", certificate));
    worker_start(queue, writer, LIST("--queue-ca", certificate));
    with_iris(writer);
}

TEST(mistaken_cluster_settings_are_refused) {
    const char *const *const cases[] = {
        LIST("at least 1", "--workers", "0"),
        LIST("needs both", "work", "--queue", "nats://127.0.0.1:1"),
        LIST("fitd work", "--writer", "http://127.0.0.1:1"),
        LIST("nats://HOST", "--queue", "127.0.0.1:1"),
        LIST("http://HOST", "work", "--queue", "nats://127.0.0.1:1", "--writer", "127.0.0.1:1"),
        LIST("--queue-name", "--queue", "nats://127.0.0.1:1", "--queue-name", "a.b"),
        LIST("--queue-ca", "--queue", "nats://127.0.0.1:1", "--queue-ca", "absent"),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        fitd *d = fitd_make(cases[i] + 1);
        ck_assert(!fitd_launch(d));
        ASSERT_CONTAINS(fitd_log(d), cases[i][0]);
    }
}
