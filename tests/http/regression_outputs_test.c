/* Prediction intervals and transformed targets, as a client sees them. */
#include "tests/support/serving.h"

static fitd *with_prices(void) {
    fitd *d = fitd_start(NULL);
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,y\n");
    for (int i = 0; i < 80; i++)
        buffer_format(&csv, "%d,%g\n", i, exp(i / 10.0 + 0.3 * sin(i * i)));
    upload(d, "name=t", buffer_span(&csv));
    return d;
}

#define LINEAR "'name':'m','dataset':'t','target':'y','features':['x'],'estimator':'LinearRegression'"

TEST(an_interval_is_the_same_in_json_csv_and_tensors) {
    fitd *d = with_prices();
    train(d, "{" LINEAR ",'target_transform':'log'}");
    const char *path = "/v1/models/m/predict?interval=0.9&bad_rows=null", *rows = "x\noops\n40\n";
    const cJSON *reply = ask(d, 200, "POST", path, rows);
    double value = number_at(reply, "predictions.1"), lower = number_at(reply, "lower.1"),
           upper = number_at(reply, "upper.1");
    ASSERT_CLOSE(value, exp(4), 0.1);
    ck_assert(lower < value * 0.9 && lower > value * 0.5 && cJSON_IsNull(at(reply, "upper.0")));
    ASSERT_CLOSE(lower * upper, value * value, 1e-9);
    ck_assert_str_eq(send_request(d, "POST", path, span_of(rows), LIST("Accept: text/csv")).body.data,
                     format("prediction,lower,upper,warning\n,,,unreadable x\n%s,%s,%s,\n",
                            NUMBER_TEXT(value), NUMBER_TEXT(lower), NUMBER_TEXT(upper)));

    fitd_stop(d);
    ck_assert(fitd_launch(d));
    const char *inputs = "'inputs':[{'name':'x','datatype':'FP64','shape':[1],'data':[40]}]";
    reply = ask(d, 200, "POST", "/v2/models/m/infer", format("{%s,'parameters':{'interval':0.9}}", inputs));
    assert_matches(
        at(reply, "outputs"),
        parse(quoted("[{'name':'predict'},{'name':'lower','data':[%.17g]},{'name':'upper','data':[%.17g]}]",
                     lower, upper)),
        0, "tensors");
    ask(d, 422, "POST", "/v2/models/m/infer", format("{%s,'outputs':[{'name':'lower'}]}", inputs));
}

TEST(an_interval_needs_a_regressor_with_enough_unseen_rows) {
    fitd *d = with_iris(with_prices());
    train(d, "{" LINEAR ",'split':{'test_size':9}}");
    train(d, "{" LINEAR ",'split':{'test_size':0}}");
    ask(d, 200, "POST", "/v1/models/m@1/predict?interval=0.9", "[[1]]");
    ASSERT_CONTAINS(text_at(ask(d, 409, "POST", "/v1/models/m@1/predict?interval=0.95", "[[1]]"), "error"),
                    "needs 19 rows");
    ask(d, 409, "POST", "/v1/models/m@2/predict?interval=0.5", "[[1]]");
    ask(d, 422, "POST", "/v1/models/m@1/predict?interval=90", "[[1]]");
    ask(d, 422, "POST", "/v1/models/iris/predict?interval=0.9", ONE_FLOWER);
}

TEST(a_search_and_the_automatic_model_transform_the_target) {
    fitd *d = with_prices();
    const cJSON *found = run_job(
        d, "/v1/analyses",
        "{" LINEAR
        ",'kind':'search','scoring':'mae','target_transform':'log','grid':{'fit_intercept':[true,false]}}");
    ck_assert(number_at(found, "best.score") > 10); /* in the target's units, where logarithms err by 0.2 */
    ASSERT_JSON(at(found, "model.target_transform"), "'log'");
    train(d, "{'name':'auto','dataset':'t','target':'y','features':['x'],'target_transform':'log','split':{'"
             "test_size':0}}");
    const cJSON *bounded = ask(d, 200, "POST", "/v1/models/auto/predict?interval=0.9", "[[40]]");
    ASSERT_CLOSE(number_at(bounded, "upper.0") / number_at(bounded, "predictions.0"), exp(0.3), 0.2);
    for (const char *const *name = LIST("m", "auto"); *name; name++)
        ASSERT_CLOSE(
            number_at(ask(d, 200, "POST", format("/v1/models/%s/predict", *name), "[[40]]"), "predictions.0"),
            exp(4), 0.25);
    ck_assert(number_at(get(d, "/v1/models/m/metrics?on=cv"), "test.mae") > 10);
}

TEST(a_model_of_a_logged_column_says_so) {
    fitd *d = with_prices();
    ask(d, 201, "POST", "/v1/datasets/t/transform",
        "{'name':'logged','steps':[{'step':'Log1p','columns':['y']}]}");
    ask(d, 201, "POST", "/v1/datasets/t/transform",
        "{'name':'other','steps':[{'step':'Log1p','columns':['x']}]}");
    ASSERT_CONTAINS(
        warning_of(
            train(d, "{'name':'m','dataset':'logged','target':'y','features':['x'],'estimator':'Ridge'}"),
            "transformed_target"),
        "target_transform");
    ck_assert(
        !warning_of(train(d, "{'dataset':'other','target':'y','estimator':'Ridge'}"), "transformed_target"));
    ck_assert(warning_of(ask(d, 200, "POST", "/v1/models/m/predict?strict", "[[40]]"), "transformed_target"));
    ASSERT_CONTAINS(
        send_request(d, "POST", "/v1/models/m/predict", span_of("[[40]]"), LIST("Accept: text/csv"))
            .body.data,
        ",transformed scale\n");
    ASSERT_CONTAINS(text_at(ask(d, 409, "POST", "/v1/models", "{" LINEAR ",'promote':true}"), "error"),
                    "scale");
    train(d, "{" LINEAR "}");
    ask(d, 409, "POST", "/v1/models/m@2/promote", "");
    ask(d, 200, "POST", "/v1/models/m@2/promote?force=true", "");
    ask(d, 409, "POST", "/v1/models", "{'name':'m','dataset':'logged','target':'y','promote':true}");
}
