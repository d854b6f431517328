#include "tests/support/client.h"
#include "tests/support/fitting.h"

/* Two text classes, of which the positive one sorts first. */
static fitd *start_with_model(const char *const *flags, const char *token) {
    fitd *d = fitd_make(flags);
    d->token = token;
    ck_assert(fitd_launch(d));
    upload(d, "name=payments", read_file("tests/parity/tables/payments.csv"));
    train(d, "{'name':'m','dataset':'payments','target':'kind','estimator':'LogisticRegression'}");
    train(d, "{'name':'r','dataset':'payments','target':'amount','estimator':'Ridge'}");
    return d;
}

static const cJSON *route(fitd *d, long code, const char *tail) {
    return ask(d, code, "GET", format("/v1/models/%s", tail), NULL);
}

static const char *const stored_routes[] = {"m/metrics",          "m/confusion",   "m/roc",
                                            "m/precision-recall", "m/calibration", "m/threshold",
                                            "m/boundary",         "r/residuals"};
static const char *const dataset_routes[] = {
    "m/roc?on=train", "m/metrics?on=train",  "m/metrics?dataset=payments",
    "m/importance",   "m/boundary?points=5", "r/residuals?dataset=payments"};

TEST(only_routes_that_need_the_dataset_miss_it) {
    fitd *d = start_with_model(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(dataset_routes); i++)
        route(d, 200, dataset_routes[i]);
    ask(d, 204, "DELETE", "/v1/datasets/payments@1", NULL);
    for (size_t i = 0; i < COUNT_OF(dataset_routes); i++)
        ASSERT_CONTAINS(text_at(route(d, 409, dataset_routes[i]), "error"), "payments");
    for (size_t i = 0; i < COUNT_OF(stored_routes); i++)
        route(d, 200, stored_routes[i]);
}

TEST(the_predict_scope_sees_curves_but_no_rows) {
    const char *path = format("%s/tokens", temporary_folder());
    write_file(path, span_of("write token-for-the-trainer\npredict token-for-the-caller\n"));
    fitd *d = start_with_model(LIST("--tokens", path), "token-for-the-trainer");
    ck_assert_uint_eq(count_at(route(d, 200, "r/residuals?max_points=7"), "actual"), 7);
    d->token = "token-for-the-caller";
    for (size_t i = 0; i < COUNT_OF(stored_routes); i++)
        route(d, 200, stored_routes[i]);
    for (size_t i = 0; i < COUNT_OF(dataset_routes); i++)
        route(d, 403, dataset_routes[i]);
    ck_assert_ptr_null(json_get(route(d, 200, "r/residuals"), "actual"));
}

TEST(another_dataset_may_have_new_missing_or_absent_labels) {
    fitd *d = start_with_model(NULL, NULL);
    upload(d, "name=later", span_of("kind,night,amount\nok,0,0\nfraud,1,9\nrefund,0,0\n,1,1\n"));
    const cJSON *confusion = route(d, 200, "m/confusion?dataset=later");
    ASSERT_JSON(at(confusion, "labels"), "['fraud','ok','refund']");
    ASSERT_JSON(at(confusion, "matrix"), "[[1,0,0],[0,1,0],[0,1,0]]");
    ASSERT_CONTAINS(warning_of(confusion, "unseen_label"), "refund");
    ASSERT_CONTAINS(warning_of(confusion, "rows_without_target"), "1 of 4");
    const cJSON *metrics = route(d, 200, "m/metrics?dataset=later");
    ASSERT_CLOSE(number_at(metrics, "test.accuracy"), 2.0 / 3, 1e-15);
    ASSERT_CLOSE(number_at(metrics, "test.roc_auc"), 1, 0);
    ASSERT_CONTAINS(text_at(metrics, "undefined.test.log_loss"), "label");

    upload(d, "name=calm", span_of("kind,night,amount\nok,0,0\nok,1,9\n"));
    const cJSON *roc = route(d, 200, "m/roc?dataset=calm");
    ASSERT_JSON(at(roc, "auc"), "null");
    ASSERT_CONTAINS(text_at(roc, "undefined.auc"), "No row is of the class");
    const cJSON *cut = route(d, 200, "m/threshold?dataset=calm");
    ASSERT_JSON(at(cut, "cost"), "0");
    const char *again = format("m/confusion?dataset=calm&threshold=%.17g", number_at(cut, "threshold"));
    ASSERT_JSON(at(route(d, 200, again), "matrix"), "[[0,0],[0,2]]");

    upload(d, "name=coded", span_of("kind,night,amount\n0,0,0\n1,1,9\n"));
    ASSERT_CONTAINS(text_at(route(d, 422, "m/roc?dataset=coded"), "error"), "None of this dataset's labels");
}

TEST(nothing_held_out_or_held_out_in_another_dataset) {
    fitd *d = start_with_model(NULL, NULL);
    const cJSON *all =
        train(d, "{'name':'all','dataset':'payments','target':'kind','estimator':'LogisticRegression',"
                 "'split':{'test_size':0}}");
    ASSERT_JSON(at(all, "metrics.guess.prediction"), "'ok'");
    ASSERT_CONTAINS(text_at(route(d, 409, "all/importance"), "error"), "?on=train");
    ASSERT_JSON(at(route(d, 200, "all/importance?on=train&max_rows=50&features=night"), "rows"), "50");

    upload(d, "name=later", span_of("kind,night,amount\nok,0,0\nfraud,1,9\nok,0,1\n"));
    train(d, "{'name':'two','dataset':'payments','target':'kind','estimator':'LogisticRegression',"
             "'split':{'test_dataset':'later'}}");
    ASSERT_JSON(at(route(d, 200, "two/importance"), "rows"), "3");
    ASSERT_JSON(at(route(d, 200, "two/roc?on=train"), "rows"), "160");
    ASSERT_JSON(at(route(d, 200, "two/metrics?on=train"), "rows"), "160");
}

TEST(a_boundary_runs_over_levels_and_holds_the_rest_typical) {
    fitd *d = start_with_model(NULL, NULL);
    const cJSON *curve = route(d, 200, "r/boundary?x=kind&points=3");
    ASSERT_JSON(at(curve, "x.values"), "['fraud','ok']");
    ck_assert_uint_eq(count_at(curve, "points.actual"), 3);
    const char *rows = format("{'rows':[{'kind':'fraud','night':%.17g}]}", number_at(curve, "held.night"));
    ASSERT_CLOSE(number_at(curve, "predictions.0"),
                 number_at(ask(d, 200, "POST", "/v1/models/r/predict", rows), "predictions.0"), 1e-12);
    const cJSON *grid = route(d, 200, "r/boundary?x=night&y=kind&resolution=3&x_max=4");
    ASSERT_JSON(at(grid, "x.values"), "[0,2,4]");
    ck_assert(count_at(grid, "predictions") == 2 && count_at(grid, "predictions.1") == 3);
}

TEST(unsuitable_evaluations_say_why) {
    static const char *const cases[][2] = {
        {"r/roc", "for classifiers"},
        {"m/residuals", "no residuals"},
        {"m/roc?on=train&dataset=payments", "not both"},
        {"m/threshold?cost_fp=0&cost_fn=0", "both costs"},
        {"m/importance?scoring=r2", "accuracy"},
        {"m/importance?features=nigt", "night"},
        {"m/boundary?x=night&y=night", "both"},
        {"m/boundary?x=night&x_min=5", "no range"},
    };
    fitd *d = start_with_model(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(text_at(route(d, 422, cases[i][0]), "error"), cases[i][1]);
}

TEST(outside_predictions_take_labels_of_any_type) {
    static const char *const cases[][3] = {
        {"{'actual':['ok','ok','fraud','fraud'],'scores':[0.2,0.6,0.6,0.9],'positive':'fraud'}", "roc.auc",
         "0.875"},
        {"{'actual':[true,false,true],'predicted':[1,0.0,0]}", "confusion.matrix", "[[1,0],[1,1]]"},
        {"{'actual':[2,10,10],'predicted':[2,2,10],'scores':null}", "classes", "[2,10]"},
        {"{'actual':[3,5,2,7],'predicted':[2,5,4,8]}", "task", "'regression'"},
        {"{'actual':[0,1,1],'predicted':[0,1,0],'task':'regression'}", "confusion", "null"},
        {"{'actual':[1,1],'scores':[0.5,0.1]}", "metrics.recall", "0.5"},
        {"{'actual':[1,1],'scores':[0.5,0.1]}", "undefined.roc_auc", "'Every row is of the same class.'"},
        {"{'actual':['ok'],'predicted':['ok'],'positive':'fraud'}", "metrics.precision", "null"},
        {"{'actual':[0,1],'scores':[0.2,0.3],'threshold':0.3}", "metrics.accuracy", "1"},
        {"{'actual':['b','a'],'scores':[[5,1,0],[1,5,0]],'classes':['b','a','c']}", "roc.auc", "1"},
        {"{'actual':[1.5,1.5],'predicted':[1,2]}", "metrics.r2", "null"},
    };
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_JSON(at(ask(d, 200, "POST", "/v1/metrics", cases[i][0]), cases[i][1]), cases[i][2]);
}

TEST(faulty_outside_predictions_name_the_field) {
    static const char *const cases[][2] = {
        {"{'predicted':[1]}", "actual"},
        {"{'actual':[1,0],'predicted':[1]}", "predicted"},
        {"{'actual':[1,null],'predicted':[1,0]}", "actual"},
        {"{'actual':[1,0],'scores':[1,'high']}", "scores"},
        {"{'actual':[1,0],'scores':[[1,0],[1]]}", "scores"},
        {"{'actual':[0,1,2],'scores':[1,2,3]}", "scores"},
        {"{'actual':[1,0],'scores':[1,0],'positive':2}", "positive"},
        {"{'actual':[1,0],'predicted':[1,0],'classes':[1,2]}", "classes"},
        {"{'actual':[1,0],'predicted':[1,1e999]}", "predicted"},
        {"{'actual':[1,0],'predicted':[1,Infinity]}", "predicted"},
        {"{'actual':[1,{}],'predicted':[1,0]}", "actual"},
        {"{'actual':[1,0],'score':[1,0]}", "score"},
    };
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(text_at(ask(d, 422, "POST", "/v1/metrics", cases[i][0]), "field"), cases[i][1]);
}
