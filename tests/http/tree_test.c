/* GET /v1/models/{ref}/tree */
#include "tests/support/client.h"

static const char *tree_text(fitd *d, const char *query) {
    response r = send_request(d, "GET", format("/v1/models/m/tree?%s", query), (span){0}, NULL);
    ck_assert_msg(r.code == 200, "%s", r.body.data);
    return r.body.data;
}

static fitd *start_with(const char *csv, const char *estimator, const char *params) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=d", span_of(csv));
    train(
        d,
        format("{'name':'m','dataset':'d','target':'y','estimator':'%s','params':%s,'split':{'test_size':0}}",
               estimator, params));
    return d;
}

TEST(a_tree_reads_in_the_users_words) {
    fitd *d =
        start_with("shop,age,y\na,1,lo\na,2,lo\na,9,lo\nc,1,lo\nc,9,lo\nb,1,hi\nb,2,hi\nb,,hi\nb,9,mid\n",
                   "DecisionTreeClassifier", "{}");
    const char *text = tree_text(d, "format=text");
    ASSERT_CONTAINS(text, "|--- shop not in {b}\n|   |--- class: lo (100% of 5 rows)\n");
    ASSERT_CONTAINS(
        text, "|--- shop in {b}\n|   |--- age <= 5.5 or missing\n|   |   |--- class: hi (100% of 3 rows)\n"
              "|   |--- age > 5.5\n|   |   |--- class: mid (100% of 1 row)\n");
    const cJSON *json = get(d, "/v1/models/m/tree");
    ASSERT_JSON(at(json, "classes"), "['hi','lo','mid']");
    ck_assert_uint_eq(count_at(json, "nodes"), 5);
    ck_assert_str_eq(text_at(json, "nodes.0.feature"), "shop");
    ASSERT_CLOSE(number_at(json, "nodes.0.samples"), 9, 0);
    ASSERT_CLOSE(number_at(json, "nodes.0.value.1"), 5.0 / 9, 1e-12);
    ASSERT_CLOSE(number_at(json, "nodes.0.impurity"), 1 - 35.0 / 81, 1e-12);
    ck_assert_uint_eq(count_at(get(d, "/v1/models/m/tree?max_depth=1"), "nodes"), 3);
    ASSERT_CONTAINS(tree_text(d, "format=dot"), "0 -> 1 [label=\"yes\"];");
    ck_assert_str_eq(text_at(ask(d, 422, "GET", "/v1/models/m/tree?index=1", NULL), "field"), "index");
}

TEST(names_stay_text_in_a_drawn_tree) {
    fitd *d = start_with("\"a\"\"];x\\\",y\n1,\"p\nq\"\n2,\"p\nq\"\n3,r&lt;\n4,r&lt;\n",
                         "DecisionTreeClassifier", "{}");
    const char *dot = tree_text(d, "format=dot");
    ASSERT_CONTAINS(dot, "label=\"a\\\"];x\\\\ <= 2.5\\n");
    ASSERT_CONTAINS(dot, "class: r&amp;lt; (");
    ASSERT_CONTAINS(tree_text(d, "format=text"), "class: p q (");
}

TEST(an_inner_node_has_the_mean_and_variance_of_its_rows) {
    fitd *d = start_with(
        "x,y\n1,1\n2,2\n3,10\n4,11\n5,12\n", "BaggingRegressor",
        "{'bootstrap':false,'estimator':{'estimator':'DecisionTreeRegressor','params':{'max_depth':1}}}");
    const cJSON *json = get(d, "/v1/models/m/tree?index=9");
    ASSERT_CLOSE(number_at(json, "nodes.0.value"), 7.2, 1e-12);
    ASSERT_CLOSE(number_at(json, "nodes.0.impurity"), 22.16, 1e-6);
    ASSERT_CLOSE(number_at(json, "nodes.0.threshold"), 2.5, 0);
    train(d, "{'name':'line','dataset':'d','target':'y','estimator':'Ridge'}");
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/line/tree", NULL), "error"), "no trees");
}

static const cJSON *tree_after(fitd *d, const char *steps) {
    train(d, format("{'name':'m','dataset':'d','target':'y','estimator':'DecisionTreeClassifier',"
                    "'split':{'test_size':0},'steps':[%s]}",
                    steps));
    return get(d, "/v1/models/m@latest/tree");
}

TEST(a_threshold_is_also_given_in_the_units_of_its_input) {
    static const struct {
        const char *steps;
        double expected; /* NaN for none */
    } cases[] = {
        {"{'step':'StandardScaler'}", 15},
        {"{'step':'SimpleImputer'},{'step':'RobustScaler'},{'step':'MinMaxScaler','params':{'feature_range':["
         "-3,5]}}",
         15},
        {"{'step':'StandardScaler','columns':['other']}", 15},
        {"{'step':'Log1p'},{'step':'StandardScaler'}", 14.198684153570664}, /* sqrt(11 * 21) - 1 */
        {"{'step':'PolynomialFeatures'}", NAN},
    };
    fitd *d = fitd_start(NULL);
    upload(d, "name=d", span_of("other,x,y\n1,1,0\n2,10,0\n1,20,1\n2,90,1\n"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *tree = tree_after(d, cases[i].steps);
        if (isnan(cases[i].expected))
            ASSERT_JSON(at(tree, "nodes.0.input_threshold"), "null");
        else
            ASSERT_CLOSE(number_at(tree, "nodes.0.input_threshold"), cases[i].expected, 1e-9);
    }
    /* A power has no handy figure, so the model itself must change its answer there. */
    const char *powers[] = {"{'step':'PowerTransformer'}",
                            "{'step':'PowerTransformer','params':{'method':'box-cox'}}",
                            "{'step':'StandardScaler'},{'step':'PowerTransformer'}"};
    for (size_t i = 0; i < COUNT_OF(powers); i++) {
        double x = number_at(tree_after(d, powers[i]), "nodes.0.input_threshold");
        const char *rows = format("[[1,%.9f],[1,%.9f]]", x - 1e-6, x + 1e-6);
        ASSERT_JSON(at(ask(d, 200, "POST", "/v1/models/m@latest/predict", rows), "predictions"), "[0,1]");
    }
}
