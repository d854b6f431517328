/* bad_rows, out_of_range and X-Fitd-Model. */
#include "tests/support/serving.h"

#define PREDICT "/v1/models/m/predict?bad_rows=null"

static fitd *with_model(const char *target, const char *estimator) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("x,kind,y,big\n1,a,10,0\n2,b,20,0\n3,a,30,1\n4,b,40,1\n"));
    train(d, format("{'name':'m','dataset':'t','target':'%s','features':['x','kind'],'estimator':'%s','split'"
                    ":{'test_size':0}}",
                    target, estimator));
    return d;
}

TEST(a_bad_row_gets_a_null_and_the_rest_are_scored) {
    static const struct {
        const char *body, *predictions, *warning;
    } cases[] = {
        {"x,kind\n1,a\n\noops,z\n3,a\n", "[10,null,30]", "line 4: unreadable x"},
        {"x,kind\n1\n2,b\n3,a,7\n4,b\n", "[null,20,null,40]", "line 2: too few or too many"},
        {"x,kind\ninf,a\n", "[null]", "line 2"},
        {"[[1],[2,'b'],null,[3,'a',7],[[4],'b']]", "[null,20,null,null,null]", "row 1: too few or too many"},
        {"{'rows':[['a',1,0],['b',2]],'columns':['kind','x']}", "[null,20]", "row 1"},
        {"[{'x':1,'kind':'a'},{'x':2},{'kind':'a'},7,{'x':3,'kind':{}}]", "[10,null,null,null,null]",
         "row 2: unreadable kind"},
        {"{'dataset':'spoiled'}", "[10,null]", "row 2: unreadable x"},
    };
    fitd *d = with_model("y", "LinearRegression");
    upload(d, "name=spoiled", span_of("x,kind\n1,a\noops,b\n"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const cJSON *reply = ask(d, 200, "POST", PREDICT "&strict&keep=kind", cases[i].body);
        assert_matches(at(reply, "predictions"), parse(cases[i].predictions), 1e-9, cases[i].body);
        ASSERT_CONTAINS(warning_of(reply, "bad_row"), cases[i].warning);
        ask(d, 422, "POST", "/v1/models/m/predict", cases[i].body);
    }
    ASSERT_CONTAINS(warning_of(ask(d, 200, "POST", PREDICT, "x,kind\noops,a\n,b\n"), "imputed_value"),
                    "1 of 2 rows, first in row 2");
    ASSERT_JSON(at(ask(d, 200, "POST", PREDICT "&strict", "x,kind\n900,a,7\n"), "predictions"), "[null]");
    ask(d, 422, "POST", PREDICT, "x,other\n1,a\n");
}

TEST(bad_rows_keep_their_places_in_a_large_batch) {
    enum { ROWS = 60000, EVERY = 997 };
    fitd *d = with_model("y", "LinearRegression");
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x,kind\n");
    for (size_t i = 0; i < ROWS; i++)
        buffer_format(&csv, "%zu%s\n", 1 + i % 4, i % EVERY ? ",a" : i % 2 ? "x,a" : "");
    const cJSON *reply = ask(d, 200, "POST", PREDICT, buffer_string(&csv));
    size_t row = 0, wrong = 0;
    for (const cJSON *item = at(reply, "predictions")->child; item; item = item->next, row++)
        wrong += !is_close(cJSON_GetNumberValue(item), row % EVERY ? 10 * (double)(1 + row % 4) : NAN, 1e-9);
    ck_assert(row == ROWS && wrong == 0);
    ASSERT_CONTAINS(text_at(reply, "warnings.10.message"), "61 of the 60000");
}

#define TENSORS(parameters)                                                                                  \
    "{'inputs':[{'name':'x','datatype':'FP64','shape':[2],'data':['oops',4]},"                               \
    "{'name':'kind','datatype':'BYTES','shape':[2],'data':['a','b']}],'parameters':{" parameters "}}"

TEST(a_classifier_gives_nulls_in_every_kind_of_reply) {
    fitd *d = with_model("big", "DecisionTreeClassifier");
    ASSERT_JSON(at(ask(d, 200, "POST", PREDICT, "[['oops','a'],[4,'b']]"), "probabilities"), "[null,[0,1]]");
    response csv = send_request(d, "POST", PREDICT "&keep=x", span_of("x,kind\noops,a\n400,b\n"),
                                LIST("Accept: text/csv"));
    ck_assert_str_eq(
        csv.body.data,
        "x,prediction,probability_0,probability_1,warning\noops,,,,unreadable x\n400,1,0,1,out of range x\n");
    ck_assert_str_eq(header_of(csv, "X-Fitd-Model"), "m@1");

    const char *infer = "/v2/models/m/infer";
    const cJSON *reply = ask(d, 200, "POST", infer, TENSORS("'bad_rows':null,'theirs':1"));
    ASSERT_JSON(at(reply, "outputs.0.data"), "[null,1]");
    ASSERT_JSON(at(reply, "outputs.1.data"), "[null,null,0,1]");
    ASSERT_CONTAINS(text_at(reply, "parameters.warnings"), "row 1");
    ask(d, 422, "POST", infer, TENSORS("'bad_rows':'error'"));
    ck_assert_str_eq(text_at(ask(d, 422, "POST", infer, TENSORS("'bad_rows':'skip'")), "field"),
                     "parameters.bad_rows");
    response packed = send_request(
        d, "POST", infer, span_of(quoted(TENSORS("'bad_rows':'null','binary_data_output':true"))), NULL);
    double values[6];
    memcpy(values, packed.body.data + packed.body.size - sizeof values, sizeof values);
    ck_assert(isnan(values[0]) && values[1] == 1 && isnan(values[3]) && values[5] == 1);
    ASSERT_CONTAINS(packed.body.data, "\"predict\",\"datatype\":\"FP64\"");
    ck_assert_str_eq(header_of(packed, "X-Fitd-Model"), "m@1");
}

TEST(values_far_out_of_range_are_warned_of) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("charges,day,y\n19.5,2024-01-01,1\n70,2024-01-09,2\n118.75,2024-02-01,4\n"));
    train(d, "{'name':'m','dataset':'t','target':'y','estimator':'Ridge','split':{'test_size':0}}");
    ask(d, 200, "POST", "/v1/models/m/predict?strict", "[[0,'2023-01-01'],[190,'2045-01-01']]");
    for (const char *const *row =
             LIST("[1950,'2024-01-05']", "[-999,'2024-01-05']", "[70,'1970-01-01']", "[70,'9999-12-31']");
         *row; row++) {
        const cJSON *reply =
            ask(d, 200, "POST", "/v1/models/m/predict", format("[[70,'2024-01-05'],%s]", *row));
        ASSERT_CONTAINS(warning_of(reply, "out_of_range"), "Row 2 has");
        ASSERT_CONTAINS(
            text_at(ask(d, 422, "POST", "/v1/models/m/predict?strict", format("[%s]", *row)), "error"),
            "far outside");
    }
}
