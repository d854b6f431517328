/* Shadow versions, the compare analysis, and promotion only if better. */
#include "tests/support/outcomes.h"

static const cJSON *compare(fitd *d, const char *request) {
    return run_job(d, "/v1/analyses", format("{'kind':'compare',%s}", request));
}

static const char *shadows_of(fitd *d) {
    return json_string(at(get(d, "/v1/models/churn/shadow"), "shadows"));
}

TEST(a_shadow_scores_rows_sent_to_the_bare_name_and_changes_no_reply) {
    fitd *d = with_churn(fitd_start(NULL));
    const char *alone = json_string(post_table(d, 200, "/v1/models/churn/predict", customers(2000, 600)));
    ask(d, 409, "POST", "/v1/models/churn/shadow", NULL);
    ASSERT_JSON(at(ask(d, 200, "POST", "/v1/models/churn@2/shadow", NULL), "shadows"), "['churn@2']");
    ck_assert_str_eq(json_string(predict_with_ids(d, customers(2000, 600))), alone);
    post_table(d, 200, "/v1/models/churn@1/predict?id=id", customers(2600, 10));
    predict_with_ids(d, span_of("id,weak\nlacks,0.5\n"));
    predict_with_ids(d, span_of("id,weak,strong\nbad,0.5,what\ngood,0.5,0.5\n"));
    send_outcomes(d, customers(2000, 610));
    assert_matches(get(d, "/v1/models/churn@2/metrics?on=live"),
                   parse(quoted("{'rows':600,'recorded':601,'dropped':2}")), 0, "shadow");

    upload(d, "name=later", customers(2000, 600));
    const cJSON *on_live = compare(d, "'models':['churn','churn@latest'],'on':'live'");
    assert_matches(on_live,
                   parse(quoted("{'scoring':'log_loss','rows':600,'rows_left_out':10,'better':'churn@2'}")),
                   0, "live");
    assert_matches(at(on_live, "models"),
                   at(compare(d, "'models':['churn@1','churn@2'],'dataset':'later'"), "models"), 1e-12,
                   "scores");

    run_job(d, "/v1/models", "{" CHURN "}");
    ask(d, 200, "POST", "/v1/models?wait=50&keep_last=1", "{" CHURN "}");
    ck_assert_str_eq(shadows_of(d), "[\"churn@2\"]");
    ask(d, 200, "POST", "/v1/models/churn@2/promote", NULL);
    ck_assert_str_eq(shadows_of(d), "[]");
    ask(d, 200, "POST", "/v1/models/churn@1/shadow", NULL);
    ask(d, 204, "DELETE", "/v1/models/churn/shadow", NULL);
    predict_with_ids(d, customers(3000, 5));
    send_outcomes(d, customers(3000, 5));
    ck_assert_uint_eq(live_count(d, "churn@1", "rows"), 610);
    ck_assert_uint_eq(live_count(d, "churn@2", "rows"), 605);
}

TEST(a_model_gains_nothing_from_rows_that_it_knows_by_heart) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=customers", customers(0, 1000));
    train(d, "{'name':'churn','dataset':'customers','target':'y','estimator':'DecisionTreeClassifier',"
             "'features':['weak','strong'],'split':{'test_size':0}}");
    const char *request = "{" CHURN ",'features':['weak','strong'],'promote':'if_better'}";
    const cJSON *stale = at(train(d, request), "promotion");
    ck_assert(cJSON_IsFalse(at(stale, "promoted")) && cJSON_IsNull(at(stale, "comparison")));
    ASSERT_CONTAINS(text_at(stale, "reason"), "Add new rows");

    post_table(d, 201, "/v1/datasets/customers/append", customers(1000, 1000));
    const cJSON *won = at(train(d, request), "promotion");
    assert_matches(won,
                   parse(quoted("{'promoted':true,'comparison':{'better':'churn@3','models':[{'id':'churn@1'}"
                                ",{'id':'churn@3'}]}}")),
                   0, "won");
    double rows = number_at(won, "comparison.rows");
    ck_assert(rows > 200 && rows < 300 && rows + number_at(won, "comparison.rows_left_out") == 500);
    ck_assert_str_eq(text_at(get(d, "/v1/models/churn/history"), "items.0.reason"), "if_better");
    const cJSON *both =
        compare(d, "'models':['churn@1','churn@3'],'dataset':'customers','scoring':'roc_auc'");
    ck_assert(number_at(both, "rows") == rows && number_at(both, "difference.ci_high") < 0);

    const cJSON *tied = at(train(d, request), "promotion");
    ck_assert(cJSON_IsFalse(at(tied, "promoted")) && cJSON_IsNull(at(tied, "comparison.better")));
    const cJSON *searched =
        run_job(d, "/v1/analyses",
                "{'kind':'search'," CHURN ",'features':['weak','strong'],"
                "'grid':{'C':[1e-6]},'cv':2,'scoring':'neg_brier_score','promote':'if_better'}");
    ASSERT_CONTAINS(text_at(searched, "promotion.reason"), "worse than churn@3 by brier");
    ck_assert_str_eq(text_at(get(d, "/v1/models/churn"), "id"), "churn@3");
}

/* Each must be judged against the version that is live when it ends, so only the first to end wins. */
TEST(of_equal_challengers_at_once_only_one_is_promoted) {
    enum { JOBS = 6 };
    fitd *d = with_churn(fitd_start(LIST("--workers", "3")));
    const char *jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        jobs[i] = text_at(ask(d, 202, "POST", "/v1/models",
                              "{" CHURN ",'features':['weak','strong'],'promote':'if_better'}"),
                          "id");
    for (size_t i = 0; i < JOBS; i++)
        EVENTUALLY(job_is(d, format("/v1/jobs/%s", jobs[i]), "succeeded"));
    ck_assert_uint_eq(count_at(get(d, "/v1/models/churn/history"), "items"), 2);
}

static const char *shop_training(const char *alpha, const char *split) {
    return format("{'name':'m','dataset':'shops','target':'y','estimator':'Ridge','features':['x'],"
                  "'promote':'if_better','params':{'alpha':%s},'split':{%s}}",
                  alpha, split);
}

TEST(a_comparison_resamples_the_groups_of_the_split) {
    fitd *d = fitd_start(NULL);
    BUFFER(text, test_cx);
    buffer_text(&text, "shop,x,y\n");
    for (size_t i = 0; i < 600; i++)
        buffer_format(&text, "s%zu,%zu,%zu\n", i % 12, i, 3 * i + i % 7);
    upload(d, "name=shops", buffer_span(&text));
    ck_assert(cJSON_IsTrue(at(train(d, shop_training("1e9", "'group':'shop'")), "promotion.promoted")));
    const cJSON *result = at(train(d, shop_training("1", "'group':'shop'")), "promotion");
    assert_matches(
        result, parse(quoted("{'promoted':false,'comparison':{'scoring':'mse','rows':150,'group':'shop'}}")),
        0, "groups");
    ASSERT_CONTAINS(warning_of(at(result, "comparison"), "too_few_rows"), "groups");
    ASSERT_JSON(at(compare(d, "'models':['m@1','m@2'],'dataset':'shops','group':'x'"), "better"), "'m@2'");
    ask(d, 422, "POST", "/v1/models", shop_training("1", "'test_size':0"));
}

TEST(a_comparison_resamples_blocks_of_time) {
    fitd *d = fitd_start(NULL);
    BUFFER(text, test_cx);
    buffer_text(&text, "day,year,x,y\n");
    for (size_t i = 0; i < 600; i++)
        buffer_format(&text, "%zu,%zu,%zu,%zu\n", i / 5, i / 75, i, 3 * i + i % 7);
    upload(d, "name=shops", buffer_span(&text));
    train(d, shop_training("1e9", "'time':'day'"));
    assert_matches(
        at(train(d, shop_training("1e6", "'time':'day'")), "promotion"),
        parse(quoted("{'promoted':true,'comparison':{'rows':150,'time_blocks':10,'warnings':[]}}")), 0,
        "days");
    ck_assert(warning_of(at(train(d, shop_training("1", "'time':'year'")), "promotion.comparison"),
                         "too_few_times"));
    ASSERT_JSON(at(compare(d, "'models':['m@1','m@2'],'dataset':'shops','group':'x'"), "time_blocks"), "0");

    ask(d, 200, "POST", "/v1/models/m@1/shadow", NULL);
    for (int day = 0; day < 10; day++) {
        span row = span_of(format("id,x,y\nd%d,%d,%d\n", day, day, 3 * day));
        post_table(d, 200, "/v1/models/m/predict?id=id", row);
        post_table(d, 200, "/v1/models/m/outcomes?id=id", row);
        usleep(2000); /* so that no two share a millisecond */
    }
    ASSERT_JSON(at(compare(d, "'models':['m@1','m@3'],'on':'live'"), "time_blocks"), "10");
}

TEST(a_comparison_that_fails_is_answered_with_its_job) {
    fitd *d = with_churn(fitd_start(NULL));
    const cJSON *job = ask(d, 422, "POST", "/v1/analyses?wait=50",
                           "{'kind':'compare','models':['churn@1','churn@2'],'on':'live'}");
    assert_matches(job, parse(quoted("{'status':'failed','code':'conflict','result':null}")), 0, "job");
    ASSERT_JSON(at(ask(d, 422, "GET", format("/v1/jobs/%s/result", text_at(job, "id")), NULL), "status"),
                "'failed'");
}

TEST(a_comparison_that_cannot_be_made_is_refused_at_once) {
    fitd *d = with_churn(fitd_start(NULL));
    train(d,
          "{'name':'other','dataset':'customers','target':'weak','estimator':'Ridge','features':['strong']}");
    for (const char *const *request =
             LIST("'models':['churn'],'on':'live'", "'models':['churn','churn@1'],'on':'live'",
                  "'models':['churn@1','churn@2']", "'models':['churn@1','other'],'dataset':'customers'",
                  "'models':['churn@1','churn@2'],'on':'live','scoring':'r2'", "'models':[1,2],'on':'live'",
                  "'models':['churn@1','churn@2'],'dataset':'customers','group':'none'");
         *request; request++)
        ask(d, 422, "POST", "/v1/analyses", format("{'kind':'compare',%s}", *request));
    ask(d, 404, "POST", "/v1/analyses", "{'kind':'compare','models':['churn@1','churn@9'],'on':'live'}");
    ask(d, 409, "POST", "/v1/models", "{" CHURN ",'features':['strong'],'promote':'if_better'}");
}

TEST(a_verdict_admits_that_the_live_version_may_know_the_rows) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=customers", customers(0, 300));
    const char *request = "{" CHURN ",'features':['weak','strong'],'promote':'if_better'}";
    train(d, request);
    upload(d, "name=customers", customers(0, 400));
    ask(d, 204, "DELETE", "/v1/datasets/customers@1", NULL);
    ASSERT_CONTAINS(text_at(train(d, request), "promotion.reason"), "may have learnt from");
}
