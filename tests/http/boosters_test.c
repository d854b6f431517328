/* Models from LightGBM and XGBoost. tests/fixtures/make_boosters.py writes them with those libraries. */
#include "tests/support/client.h"

#define BOOSTERS "tests/fixtures/boosters/"

static const cJSON *import(fitd *d, long code, const char *query, span file) {
    response r = send_request(d, "POST", format("/v1/models/import?%s", query), file, NULL);
    ck_assert_msg(r.code == code, "%ld: %s", r.code, r.body.data);
    return parse(r.body.data);
}

static const cJSON *predict(fitd *d, const char *path, const cJSON *rows) {
    response r = send_request(d, "POST", path, span_of(format("{\"rows\":%s}", json_string(rows))), NULL);
    ck_assert_msg(r.code == 200, "%s: %s", path, r.body.data);
    return parse(r.body.data);
}

/* XGBoost adds up floats, so its last digits are rounding. A wrong branch is far more than that. */
static double tolerance_of(const char *path) {
    return strstr(path, "xgboost") ? 1e-6 : 1e-13;
}

static void assert_predicts_as_at_home(fitd *d, const char *name, const char *path) {
    const cJSON *expected = parse(read_file(format("%s.expected", path)).data);
    const cJSON *reply = predict(d, format("/v1/models/%s/predict", name), at(expected, "rows"));
    bool classifies = json_get(reply, "probabilities");
    ck_assert_uint_gt(count_at(expected, "outputs"), 20);
    for (size_t i = 0; i < count_at(expected, "outputs"); i++) {
        const cJSON *wanted = at(expected, format("outputs.%zu", i));
        const char *where = format(!classifies             ? "predictions.%zu"
                                   : cJSON_IsArray(wanted) ? "probabilities.%zu"
                                                           : "probabilities.%zu.1",
                                   i);
        assert_matches(at(reply, where), wanted, tolerance_of(path), format("%s, %s", path, where));
    }
}

static const char *nth_booster(size_t n) {
    const char *expected = nth_file(BOOSTERS "*.expected", n);
    return format("%.*s", (int)(strlen(expected) - strlen(".expected")), expected);
}

TEST(every_row_takes_the_branches_that_it_takes_at_home) {
    fitd *d = fitd_start(NULL);
    for (size_t n = 0; n < count_files(BOOSTERS "*.expected"); n++) {
        import(d, 201, format("name=m%zu", n), read_file(nth_booster(n)));
        assert_predicts_as_at_home(d, format("m%zu", n), nth_booster(n));
        span exported = send_request(d, "GET", format("/v1/models/m%zu/export", n), (span){0}, NULL).body;
        import(d, 201, format("name=again%zu", n), exported);
        assert_predicts_as_at_home(d, format("again%zu", n), nth_booster(n));
    }
}

TEST(a_folder_of_models_may_hold_boosters_beside_other_files) {
    const char *folder = temporary_folder();
    write_file(format("%s/light.txt", folder), read_file(BOOSTERS "lightgbm-words.txt"));
    write_file(format("%s/extreme@2.json", folder), read_file(BOOSTERS "xgboost-codes.json"));
    write_file(format("%s/notes.txt", folder), span_of("trees of last spring\n"));
    write_file(format("%s/settings.json", folder), span_of("{}"));
    fitd *d = fitd_start(LIST("--models", folder));
    ck_assert_uint_eq(count_at(get(d, "/v1/models"), "items"), 2);
    assert_predicts_as_at_home(d, "light", BOOSTERS "lightgbm-words.txt");
    assert_predicts_as_at_home(d, "extreme@2", BOOSTERS "xgboost-codes.json");
}

LOOP_TEST(a_booster_is_named_judged_shown_and_promoted, 2) {
    span file = read_file(_i ? BOOSTERS "xgboost-words.json" : BOOSTERS "lightgbm-words.txt");
    fitd *d = fitd_start(NULL);
    const cJSON *model = import(d, 201, "name=m&classes=stays,leaves", file);
    ck_assert_str_eq(text_at(model, "estimator"), _i ? "XGBoost" : "LightGBM");
    ASSERT_JSON(at(model, "positive"), "'leaves'");
    ASSERT_JSON(at(get(d, "/v1/models/m/schema"), "inputs.3.levels"), "['10','200','35']");
    upload(d, "name=d",
           span_of("size,city,change,shelf,fate\n2,NA,0,35,leaves\n-2,Köln,-1,10,stays\n,NA,0,35,stays\n"
                   "-2,서울,-1,200,stays\n"));
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m/metrics?dataset=d"), "test.accuracy"), 0.75, 0);
    const char *const *views =
        LIST("confusion", "roc", "precision-recall", "calibration", "threshold", "importance");
    for (; *views; views++) {
        get(d, format("/v1/models/m/%s?dataset=d", *views));
        ASSERT_CONTAINS(text_at(ask(d, 409, "GET", format("/v1/models/m/%s", *views), NULL), "error"),
                        "?dataset=");
    }
    get(d, "/v1/models/m/boundary?x=size&x_min=-1&x_max=1&y=city");
    get(d, "/v2/models/m");
    ck_assert_uint_eq(count_at(get(d, "/v1/models/m/tree?max_depth=1"), "nodes"), 3);
    ASSERT_CONTAINS(send_request(d, "GET", "/v1/models/m/tree?format=text", (span){0}, NULL).body.data,
                    _i ? "(weight " : " rows)");

    upload(d, "name=wide",
           span_of("id,size,city,change,shelf,fate\n1,2,NA,0,35,leaves\n2,-2,Köln,-1,10,stays\n"));
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/m/metrics?dataset=wide", NULL), "error"),
                    "?target=");
    import(d, 409, "name=m&classes=leaves,stays&promote=true", file);
    import(d, 201, "name=m&classes=stays,leaves&target=fate", file);
    ask(d, 200, "POST", "/v1/models/m@2/promote", NULL);
    ASSERT_CLOSE(number_at(get(d, "/v1/models/m/metrics?dataset=wide"), "test.accuracy"), 1, 0);

    ASSERT_JSON(at(import(d, 201, "features=a%20b,c,d,e", file), "features"), "['a b','c','d','e']");
    ASSERT_CONTAINS(text_at(import(d, 422, "classes=a,b,c", file), "error"), "has 2 classes");
    ASSERT_CONTAINS(text_at(import(d, 422, "classes=a,a", file), "error"), "twice");
    ASSERT_CONTAINS(text_at(import(d, 422, "target=size", file), "error"), "one of the model's features");
}

static span edited(const char *name, const char *from, const char *to) {
    const char *text = read_file(format(BOOSTERS "%s", name)).data, *found = strstr(text, from);
    ck_assert_msg(found, "%s lacks %s", name, from);
    return span_of(format("%.*s%s%s", (int)(found - text), text, to, found + strlen(from)));
}

TEST(what_is_unsupported_or_damaged_is_refused_by_name) {
    static const struct {
        const char *file, *from, *to, *message;
    } cases[] = {
        {"lightgbm-zeros.txt", "objective=regression", "objective=lambdarank", "\"lambdarank\""},
        {"lightgbm-zeros.txt", "objective=regression", "objective=regression sqrt", "regression sqrt"},
        {"lightgbm-zeros.txt", "objective=regression\n", "", "\"custom\""},
        {"lightgbm-ordered.txt", "objective=multiclass", "objective=multiclassova", "multiclassova"},
        {"lightgbm-zeros.txt", "is_linear=0", "is_linear=1", "linear_tree"},
        {"lightgbm-zeros.txt", "end of trees", "", "cut short"},
        {"lightgbm-zeros.txt", "max_feature_idx=1", "max_feature_idx=999999999", "more than 100000 features"},
        {"lightgbm-zeros.txt", "num_leaves=7", "num_leaves=2000000000", "num_leaves"},
        {"lightgbm-zeros.txt", "left_child=", "left_child=0 0 0 0 0 0\n", "a node's child"},
        {"lightgbm-zeros.txt", "split_feature=", "split_feature=2 0 0 0 0 0\n", "a split"},
        {"lightgbm-zeros.txt", "leaf_value=", "leaf_value=nan 0 0 0 0 0 0\n", "a leaf"},
        {"lightgbm-words.txt", "pandas_categorical:", "pandas_categorical:[[1],[1]]\n", "which features"},
        {"xgboost-words.json", "binary:logistic", "rank:ndcg", "\"rank:ndcg\""},
        {"xgboost-words.json", "\"name\":\"gbtree\"", "\"name\":\"gblinear\"", "\"gblinear\""},
        {"xgboost-words.json", "\"num_target\":\"1\"", "\"num_target\":\"2\"", "several targets"},
        {"xgboost-words.json", "\"size_leaf_vector\":\"1\"", "\"size_leaf_vector\":\"3\"",
         "multi_output_tree"},
        {"xgboost-words.json", "\"left_children\":[1,", "\"left_children\":[0,", "a node's child"},
        {"xgboost-words.json", "\"sum_hessian\":[", "\"sum_hessian\":[1,", "sum_hessian"},
        {"xgboost-words.json", "\"offsets\":[0,", "\"offsets\":[900,", "a category's word"},
        {"xgboost-parallel.json", "\"tree_info\":[0,", "\"tree_info\":[1,", "trees for each class"},
        {"xgboost-words.json", "{\"learner\"", "{L", "UBJSON"},
        {"xgboost-words.json", "\"learner\"", "\"tree_info\"", "dump_model"},
    };
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        span file = edited(cases[i].file, cases[i].from, cases[i].to);
        response r = send_request(d, "POST", "/v1/models/import", file, NULL);
        ck_assert_msg(r.code >= 400 && r.code < 500, "%s: %ld", cases[i].to, r.code);
        ASSERT_CONTAINS(text_at(parse(r.body.data), "error"), cases[i].message);
    }
    ck_assert_uint_eq(count_at(get(d, "/v1/models"), "items"), 0);
}

TEST(a_booster_saved_by_a_windows_editor_is_the_same) {
    BUFFER(saved, test_cx);
    buffer_text(&saved, "\xEF\xBB\xBF");
    for (span rest = read_file(BOOSTERS "lightgbm-words.txt"), line; span_split(&rest, '\n', &line);)
        buffer_format(&saved, "%.*s\r\n", (int)line.size, line.data);
    fitd *d = fitd_start(NULL);
    import(d, 201, "name=m", buffer_span(&saved));
    assert_predicts_as_at_home(d, "m", BOOSTERS "lightgbm-words.txt");
}
