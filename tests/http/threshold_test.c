/* A threshold that is stored with a version: in training, in every kind of reply, and revised. */
#include "tests/support/fitting.h"
#include "tests/support/serving.h"

/* About one row in five is "churn", and its "w" is 5. */
static fitd *with_churn(void) {
    fitd *d = fitd_start(NULL);
    BUFFER(csv, test_cx);
    buffer_text(&csv, "a,b,w,y\n");
    rng random = rng_stream(1, 0);
    for (size_t i = 0; i < 800; i++) {
        double a = normal_draw(&random), b = normal_draw(&random);
        bool churns = a + b + 1.5 * normal_draw(&random) > 1.7;
        buffer_format(&csv, "%.4f,%.4f,%s\n", a, b, churns ? "5,churn" : "1,stay");
    }
    upload(d, "name=t", buffer_span(&csv));
    return d;
}

static const char *request_for(const char *estimator, const char *more) {
    return format("{'name':'m','dataset':'t','target':'y','features':['a','b'],'estimator':'%s'%s}",
                  estimator, more);
}

static const cJSON *train_logistic(fitd *d, const char *more) {
    return train(d, request_for("LogisticRegression", more));
}

/* The chance of churn here is about 0.3. */
#define ROW "[[0.5,0.5]]"

TEST(a_stored_threshold_decides_every_kind_of_reply) {
    fitd *d = with_churn();
    const cJSON *m = train_logistic(d, ",'threshold':0.2");
    ASSERT_JSON(at(m, "threshold"), "{'value':0.2,'rule':null}");
    ASSERT_JSON(at(m, "metrics.guess.prediction"), "'stay'");
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    assert_matches(ask(d, 200, "POST", "/v1/models/m/predict", ROW),
                   parse(quoted("{'predictions':['churn'],'threshold':0.2}")), 0, "stored");
    assert_matches(ask(d, 200, "POST", "/v1/models/m/predict?threshold=0.5", ROW),
                   parse(quoted("{'predictions':['stay'],'threshold':0.5}")), 0, "overridden");
    response csv = send_request(d, "POST", "/v1/models/m/predict", span_of(ROW), LIST("Accept: text/csv"));
    ASSERT_CONTAINS(csv.body.data, "\nchurn,");
    ck_assert_str_eq(header_of(csv, "X-Fitd-Threshold"), "0.2");
    const cJSON *inferred =
        ask(d, 200, "POST", "/v2/models/m/infer",
            "{'inputs':[{'name':'input','datatype':'FP64','shape':[1,2],'data':[0.5,0.5]}]}");
    ASSERT_JSON(at(inferred, "outputs.0.data"), "['churn']");
    ASSERT_JSON(at(inferred, "parameters"), "{'threshold':0.2}");
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m/confusion"), "per_class.0.recall"),
                 number_at(m, "metrics.test.recall"), 0);

    const cJSON *plain = train_logistic(d, ",'promote':true");
    ASSERT_CONTAINS(warning_of(plain, "threshold_dropped"), "0.2");
    ck_assert(number_at(plain, "metrics.test.recall") < number_at(m, "metrics.test.recall"));
    assert_matches(get(d, "/v1/models/m@2/metrics?threshold=0.2"), at(m, "metrics"), 1e-12, "at 0.2");
}

TEST(each_rule_holds_on_the_out_of_fold_scores) {
    fitd *d = with_churn();
    const cJSON *m = train(d, request_for("RandomForestClassifier", ",'threshold':{'cost_fn':5}"));
    double cut = number_at(m, "threshold.value");
    ck_assert(cut < 0.35);
    train(d, request_for("RandomForestClassifier", ""));
    for (int version = 1; version <= 2; version++) /* stored scores, then scores that are made on request */
        ASSERT_CLOSE(
            number_at(get(d, format("/v1/models/m@%d/threshold?cost_fn=5&on=train", version)), "threshold"),
            cut, 0);
    ck_assert(number_at(get(d, "/v1/models/m@2/roc?on=cv"), "auc") < 0.9);

    train_logistic(d, ",'threshold':{'min_recall':0.9}");
    double recall = number_at(get(d, "/v1/models/m@3/metrics?on=cv"), "test.recall");
    ck_assert(recall >= 0.9 && recall < 0.91);
    train_logistic(d, ",'threshold':{'min_precision':0.6}");
    double precision = number_at(get(d, "/v1/models/m@4/metrics?on=cv"), "test.precision");
    ck_assert(precision >= 0.6 && precision < 0.62);
    train_logistic(d, ",'threshold':{'maximize':'f1'}");
    double best = number_at(get(d, "/v1/models/m@5/metrics?on=cv"), "test.f1");
    for (int tenths = 1; tenths < 7; tenths++)
        ck_assert(number_at(get(d, format("/v1/models/m@5/metrics?on=cv&threshold=0.%d", tenths)),
                            "test.f1") <= best);
}

TEST(a_rule_follows_the_weights_and_the_split_and_reaches_a_search) {
    fitd *d = with_churn();
    /* Every churner already weighs 5, so the fit moves and equal costs cut it near the middle. */
    double cut = number_at(train_logistic(d, ",'weights':'w','threshold':{'cost_fn':1}"), "threshold.value");
    ck_assert(cut > 0.35 && cut < 0.65);
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m/threshold?on=cv"), "threshold"), cut, 0);
    train_logistic(d, ",'split':{'shuffle':false},'threshold':{'cost_fn':5}");
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m@2/confusion?on=cv"), "rows"), 500, 0);
    const cJSON *found =
        run_job(d, "/v1/analyses",
                request_for("LogisticRegression",
                            ",'kind':'search','grid':{'C':[0.1,1]},'threshold':{'min_recall':0.95}"));
    ck_assert(number_at(found, "model.threshold.value") < 0.15);
}

TEST(cross_validation_solves_the_rule_in_each_fold) {
    fitd *d = with_churn();
    const cJSON *result = run_job(
        d, "/v1/analyses",
        request_for("LogisticRegression", ",'kind':'cross_validation','threshold':{'min_recall':0.9}"));
    ASSERT_CLOSE(number_at(result, "mean.test.recall"), 0.9, 0.05);
}

TEST(the_automatic_model_keeps_its_own_out_of_fold_scores) {
    fitd *d = with_churn();
    train(d, "{'name':'m','dataset':'t','target':'y','features':['a','b'],'split':{'test_size':0}}");
    ask(d, 204, "DELETE", "/v1/datasets/t@1", NULL);
    ask(d, 201, "POST", "/v1/models/m/revise", "{'threshold':{'min_recall':0.9},'promote':true}");
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m/metrics?on=cv"), "test.recall"), 0.905, 0.005);
}

TEST(a_revision_equals_training_with_that_threshold) {
    fitd *d = with_churn();
    train_logistic(d, ",'weights':'w'");
    const cJSON *trained = train_logistic(d, ",'weights':'w','threshold':{'min_recall':0.95}");
    const cJSON *revised = ask(d, 201, "POST", "/v1/models/m/revise", "{'threshold':{'min_recall':0.95}}");
    for (const char *const *key = LIST("threshold", "metrics", "fitted", "warnings"); *key; key++)
        assert_matches(at(revised, *key), at(trained, *key), 1e-12, *key);
    assert_matches(revised, parse(quoted("{'id':'m@3','revised_from':'m@1','promoted':false}")), 0,
                   "revised");

    ask(d, 204, "DELETE", "/v1/datasets/t@1", NULL);
    ask(d, 409, "POST", "/v1/models/m@1/revise", "{'threshold':{'cost_fn':2}}");
    ask(d, 409, "GET", "/v1/models/m@1/roc?on=cv", NULL);
    ask(d, 201, "POST", "/v1/models/m@3/revise", "{'threshold':{'cost_fn':2}}");
    revised = ask(d, 201, "POST", "/v1/models/m@3/revise", "{'threshold':null,'promote':true}");
    ck_assert(cJSON_IsNull(at(revised, "threshold")) && cJSON_IsNull(at(revised, "metrics.train.recall")));
    assert_matches(at(revised, "metrics.weighted.test"),
                   at(get(d, "/v1/models/m@1"), "metrics.weighted.test"), 1e-12, "no threshold");
    ASSERT_JSON(at(get(d, "/v1/models/m/history"), "items.0.reason"), "'revise'");
}

TEST(a_threshold_that_cannot_apply_is_refused) {
    static const struct {
        const char *threshold, *field;
    } cases[] = {
        {"1.5", "threshold"},
        {"{}", "threshold"},
        {"{'cost_fn':2,'maximize':'f1'}", "threshold"},
        {"{'cost_fn':0,'cost_fp':0}", "threshold.cost_fn"},
        {"{'maximize':'roc_auc'}", "threshold.maximize"},
        {"{'min_recall':90}", "threshold.min_recall"},
    };
    fitd *d = with_iris(with_churn());
    train_logistic(d, "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *member = format("'threshold':%s", cases[i].threshold);
        ck_assert_str_eq(text_at(ask(d, 422, "POST", "/v1/models",
                                     request_for("LogisticRegression", format(",%s", member))),
                                 "field"),
                         cases[i].field);
        ck_assert_str_eq(text_at(ask(d, 422, "POST", "/v1/models/m/revise", format("{%s}", member)), "field"),
                         cases[i].field);
    }
    ask(d, 422, "POST", "/v1/models/m/revise", "{}");
    ask(d, 422, "POST", "/v1/models/iris/revise", "{'threshold':0.5}");
    ask(d, 422, "POST", "/v1/models", "{'dataset':'iris','target':'species','threshold':0.5}");
    ask(d, 422, "GET", "/v1/models/m/importance?on=cv", NULL);
}
