/* Checked promotion, rollback and history. */
#include "tests/support/serving.h"

#define LINES                                                                                                \
    "x,z,w,y,v,side\n1,1,3,10,1,stay\n2,0,1,20,5,stay\n3,1,4,30,2,stay\n4,5,1,40,9,churn\n5,2,6,55,4,"       \
    "churn\n"
#define REGRESSOR "'target':'y','estimator':'Ridge','features':['x','z']"
#define CLASSIFIER "'target':'side','estimator':'GaussianNB','features':['x','z']"

static const cJSON *train_m(fitd *d, long code, const char *query, const char *recipe) {
    return ask(d, code, "POST", format("/v1/models?wait=50%s", query),
               format("{'name':'m','dataset':'d','split':{'test_size':0},%s}", recipe));
}

static fitd *with_live(fitd *d, const char *recipe) {
    upload(d, "name=d", span_of(LINES));
    train_m(d, 200, "", recipe);
    return d;
}

static const char *live_id(fitd *d) {
    return text_at(get(d, "/v1/models/m/schema"), "model");
}

static const char *history(fitd *d, const char *query) {
    const char *text = "";
    for (const cJSON *item = at(get(d, format("/v1/models/m/history%s", query)), "items")->child; item;
         item = item->next)
        text = format("%s %s:%s%s", text, text_at(item, "model"), text_at(item, "reason"),
                      cJSON_IsTrue(at(item, "forced")) ? "!" : "");
    return text;
}

static const struct {
    const char *live, *next, *difference;
} clashes[] = {
    {CLASSIFIER, REGRESSOR, "task is \"classification\""},
    {REGRESSOR, "'target':'v','estimator':'Ridge','features':['x','z']", "target is \"y\""},
    {CLASSIFIER, CLASSIFIER ",'positive':'stay'", "positive class is \"churn\""},
    {REGRESSOR, "'target':'y','estimator':'Ridge','features':['z','x']", "feature 1 is \"x\""},
    {REGRESSOR, "'target':'y','estimator':'Ridge','features':['x','w']", "feature 2 is \"z\""},
};

LOOP_TEST(every_way_to_promote_is_checked_and_can_be_forced, COUNT_OF(clashes)) {
    fitd *d = with_live(fitd_start(NULL), clashes[_i].live);
    const cJSON *refusal = train_m(d, 409, "", format("%s,'promote':true", clashes[_i].next));
    ASSERT_JSON(at(refusal, "code"), "'incompatible'");
    ASSERT_CONTAINS(text_at(refusal, "error"), clashes[_i].difference);
    ck_assert_uint_eq(count_at(get(d, "/v1/jobs"), "items"), 1);
    train_m(d, 200, "", clashes[_i].next);
    ASSERT_CONTAINS(text_at(ask(d, 409, "POST", "/v1/models/m@2/promote", NULL), "error"),
                    clashes[_i].difference);
    span file = send_request(d, "GET", "/v1/models/m@2/export", (span){0}, NULL).body;
    ck_assert_int_eq(send_request(d, "POST", "/v1/models/import?name=m&promote=true", file, NULL).code, 409);
    ck_assert_str_eq(live_id(d), "m@1");

    ask(d, 200, "POST", "/v1/models/m@2/promote?force=true", NULL);
    ask(d, 200, "POST", "/v1/models/m/rollback", NULL);
    ck_assert_int_eq(send_request(d, "POST", "/v1/models/import?name=m&promote=force", file, NULL).code, 201);
    ask(d, 200, "POST", "/v1/models/m/rollback", NULL);
    train_m(d, 200, "", format("%s,'promote':'force'", clashes[_i].next));
    ck_assert_str_eq(history(d, ""),
                     " m@4:training! m@1:rollback m@3:import! m@1:rollback m@2:promote! m@1:training");
}

TEST(a_change_that_callers_would_notice_is_only_warned_of) {
    fitd *d = with_live(fitd_start(NULL), REGRESSOR);
    const cJSON *job =
        train_m(d, 200, "", "'target':'y','estimator':'Ridge','features':['x'],'promote':true");
    ASSERT_CONTAINS(warning_of(at(job, "result"), "inputs_changed"), "Dropped: \"z\"");
    ASSERT_CONTAINS(warning_of(ask(d, 200, "POST", "/v1/models/m@1/promote", NULL), "inputs_changed"),
                    "Added: \"z\"");
}

TEST(a_queued_job_is_checked_again_when_it_ends) {
    fitd *d = with_live(with_iris(fitd_start(LIST("--workers", "1"))), REGRESSOR);
    train_m(d, 200, "", CLASSIFIER);
    const char *blocker = start_endless_job(d);
    const cJSON *job = ask(d, 202, "POST", "/v1/models",
                           "{'name':'m','dataset':'d','promote':true,'split':{'test_size':0}," REGRESSOR "}");
    const char *path = format("/v1/jobs/%s", text_at(job, "id"));
    ask(d, 200, "POST", "/v1/models/m@2/promote?force=true", NULL);
    ck_assert(job_is(d, path, "queued"));
    ask(d, 200, "POST", format("%s/cancel", blocker), NULL);
    ASSERT_JSON(at(get(d, format("%s?wait=50", path)), "code"), "'incompatible'");
    ck_assert_str_eq(live_id(d), "m@2");
}

TEST(retraining_keeps_the_positive_class_while_it_is_a_class) {
    fitd *d = with_live(fitd_start(NULL), CLASSIFIER);
    upload(d, "name=d",
           span_of("x,z,side\n1,1,stay\n2,0,stay\n3,1,churn\n4,5,churn\n5,2,churn\n6,2,churn\n"));
    ASSERT_JSON(at(train_m(d, 200, "", CLASSIFIER ",'promote':true"), "result.positive"), "'churn'");
    const char *search = "{'kind':'search','name':'m','dataset':'d','split':{'test_size':0},'cv':2,'grid':{'"
                         "var_smoothing':[1]}," CLASSIFIER "}";
    ASSERT_JSON(at(run_job(d, "/v1/analyses", search), "model.positive"), "'churn'");
    upload(d, "name=d", span_of("x,z,side\n1,1,gone\n2,0,gone\n3,1,stay\n4,5,stay\n5,2,stay\n"));
    ASSERT_JSON(at(train_m(d, 200, "", CLASSIFIER), "result.positive"), "'gone'");
}

TEST(rollback_returns_to_the_version_that_pruning_spared) {
    fitd *d = with_live(fitd_start(NULL), REGRESSOR);
    ask(d, 409, "POST", "/v1/models/m/rollback", NULL);
    ask(d, 404, "POST", "/v1/models/none/rollback", NULL);
    ask(d, 422, "POST", "/v1/models/m@1/rollback", NULL);
    train_m(d, 200, "&keep_last=1", REGRESSOR ",'promote':true");
    train_m(d, 200, "&keep_last=1", REGRESSOR ",'promote':true");
    train_m(d, 200, "&keep_last=1", REGRESSOR);
    ask(d, 404, "GET", "/v1/models/m@1", NULL);
    ask(d, 200, "POST", "/v1/models/m@3/promote", NULL); /* already live */
    fitd_kill(d);
    ck_assert(fitd_launch(d));
    ASSERT_JSON(at(ask(d, 200, "POST", "/v1/models/m/rollback", NULL), "id"), "'m@2'");
    ck_assert_str_eq(live_id(d), "m@2");
    ck_assert_str_eq(history(d, "?limit=2"), " m@2:rollback m@3:training");
    ck_assert_str_eq(
        history(d, format("?cursor=%s", text_at(get(d, "/v1/models/m/history?limit=2"), "next"))),
        " m@2:training m@1:training");
    ask(d, 204, "DELETE", "/v1/models/m@3", NULL);
    ASSERT_CONTAINS(text_at(ask(d, 409, "POST", "/v1/models/m/rollback", NULL), "error"),
                    "m@3 was live before");
    ask(d, 204, "DELETE", "/v1/models/m?all=true", NULL);
    train_m(d, 200, "", CLASSIFIER ",'promote':true");
    ck_assert_str_eq(history(d, ""), " m@5:training");
}

TEST(a_rollback_whose_reply_was_lost_in_a_crash_is_not_repeated) {
    fitd *d = with_live(fitd_start(NULL), REGRESSOR);
    train_m(d, 200, "", REGRESSOR ",'promote':true");
    for (int attempt = 0; attempt < 2; attempt++) {
        ASSERT_CONTAINS(
            send_request(d, "POST", "/v1/models/m/rollback", span_of(""), LIST("Idempotency-Key: k"))
                .body.data,
            "\"id\":\"m@1\"");
        fitd_stop(d);
        edit_database(d, "catalog", "DELETE FROM receipts WHERE part = 0");
        ck_assert(fitd_launch(d));
    }
    ck_assert_str_eq(history(d, ""), " m@1:rollback m@2:training m@1:training");
}

TEST(the_history_names_the_owner_even_of_a_job_that_outlived_a_crash) {
    const char *path = format("%s/tokens", temporary_folder());
    write_file(path, span_of("write token-for-the-trainer ada\n"));
    fitd *d = fitd_make(LIST("--tokens", path, "--workers", "1"));
    d->token = "token-for-the-trainer";
    ck_assert(fitd_launch(d));
    const char *blocker = start_endless_job(with_live(with_iris(d), REGRESSOR));
    ask(d, 202, "POST", "/v1/models",
        "{'name':'m','dataset':'d','promote':true,'split':{'test_size':0}," REGRESSOR "}");
    fitd_kill(d);
    ck_assert(fitd_launch(d));
    ask(d, 200, "POST", format("%s/cancel", blocker), NULL);
    EVENTUALLY(text_equal(live_id(d), "m@2"));
    ask(d, 200, "POST", "/v1/models/m/rollback", NULL);
    const cJSON *items = at(get(d, "/v1/models/m/history"), "items");
    for (const char *const *owner = LIST("0.owner", "1.owner", "2.owner"); *owner; owner++)
        ASSERT_JSON(at(items, *owner), "'ada'");
}
