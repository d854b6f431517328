/* ?explain=, importance?method=shap and dependence. */
#include "tests/support/serving.h"

#define PREDICT "/v1/models/m/predict?"

/* y = 10 a + b + 8 if c is "tan". */
static fitd *with_model(const char *target, const char *estimator) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t",
           span_of("a,b,c,y,side,third\n0,0,red,0,l,p\n2,0,red,20,r,q\n0,2,red,2,l,p\n2,2,red,22,r,q\n"
                   "0,0,tan,8,l,s\n2,0,tan,28,r,s\n0,2,tan,10,l,s\n2,2,tan,30,r,s\n"));
    train(d, format("{'name':'m','dataset':'t','target':'%s','features':['a','b','c'],'estimator':'%s',"
                    "'split':{'test_size':0}}",
                    target, estimator));
    return d;
}

static void assert_reply(const cJSON *reply, const char *expected) {
    assert_matches(reply, parse(quoted("%s", expected)), 1e-9, "the reply");
}

TEST(explanations_and_reasons_come_as_json) {
    fitd *d = with_model("y", "LinearRegression");
    const char *rows = "a,b,c\n2,0,red\noops,0,red\n1,3,blue\n";
    assert_reply(ask(d, 200, "POST", PREDICT "explain=true&bad_rows=null", rows),
                 "{'explanations':{'scale':'value','features':['a','b','c'],'base':[15,null,15],"
                 "'contributions':[[10,-1,-4],null,[0,2,0]]}}");
    assert_reply(ask(d, 200, "POST", PREDICT "explain=1&bad_rows=null", rows),
                 "{'scale':'value','reasons':[[{'feature':'a','value':2,'contribution':10}],null,"
                 "[{'feature':'b','value':3,'contribution':2}]]}");
    assert_reply(ask(d, 200, "POST", PREDICT "explain=9", "[[2,0,'blue']]"),
                 "{'reasons':[[{'value':2},{'value':0},{'value':'blue'}]]}");
    ck_assert(!json_get(ask(d, 200, "POST", PREDICT "explain=false", "[[2,0,'red']]"), "explanations"));
    ask(d, 422, "POST", PREDICT "explain=-1", "[[2,0,'red']]");
}

TEST(explanations_and_reasons_come_as_csv) {
    fitd *d = with_model("y", "LinearRegression");
    train(d, "{'name':'m','dataset':'t','target':'y','features':['a','b','c'],'promote':true,"
             "'estimator':'DecisionTreeRegressor','params':{'max_depth':1},'split':{'test_size':0}}");
    span rows = span_of("a,b,c\noops,0,red\n2,0,red\n");
    response reply =
        send_request(d, "POST", PREDICT "explain=true&bad_rows=null", rows, LIST("Accept: text/csv"));
    ck_assert_str_eq(reply.body.data, "prediction,base,contribution_a,contribution_b,contribution_c,warning\n"
                                      ",,,,,unreadable a\n25,15,10,0,0,\n");
    reply = send_request(d, "POST", PREDICT "explain=2&bad_rows=null", rows, LIST("Accept: text/csv"));
    ck_assert_str_eq(reply.body.data, "prediction,reason_1,contribution_1,reason_2,contribution_2,warning\n"
                                      ",,,,,unreadable a\n25,a,10,b,0,\n");
    ck_assert_str_eq(header_of(reply, "X-Fitd-Scale"), "value");
}

#define TENSORS(parameters)                                                                                  \
    "{'inputs':[{'name':'a','datatype':'FP64','shape':[1],'data':[2]},"                                      \
    "{'name':'b','datatype':'FP64','shape':[1],'data':[0]},"                                                 \
    "{'name':'c','datatype':'BYTES','shape':[1],'data':['red']}],'parameters':{" parameters "}}"

TEST(the_inference_protocol_explains_too) {
    fitd *d = with_model("y", "LinearRegression");
    assert_reply(ask(d, 200, "POST", "/v2/models/m/infer", TENSORS("'explain':true")),
                 "{'explanations':{'base':[15],'contributions':[[10,-1,-4]]}}");
    assert_reply(ask(d, 200, "POST", "/v2/models/m/infer", TENSORS("'explain':1")),
                 "{'reasons':[[{'feature':'a'}]]}");
    ask(d, 422, "POST", "/v2/models/m/infer", TENSORS("'Explain':1"));
    const char *named = TENSORS("'explain':true");
    named = format("{'outputs':[{'name':'contributions'},{'name':'base'}],%s", named + 1);
    assert_reply(
        ask(d, 200, "POST", "/v2/models/m/infer", named),
        "{'outputs':[{'shape':[1,3],'parameters':{'scale':'value'},'data':[10,-1,-4]},{'data':[15]}]}");
    span request = span_of(quoted(TENSORS("'explain':true,'binary_data_output':true")));
    span packed = send_request(d, "POST", "/v2/models/m/infer", request, NULL).body;
    double last[3];
    memcpy(last, packed.data + packed.size - sizeof last, sizeof last);
    ck_assert(is_close(last[0], 10, 1e-9) && is_close(last[2], -4, 1e-9));
}

TEST(a_large_batch_keeps_its_explanations_in_order) {
    enum { ROWS = 90000 };
    fitd *d = with_model("y", "LinearRegression");
    BUFFER(csv, test_cx);
    buffer_text(&csv, "a,b,c\n");
    for (size_t i = 0; i < ROWS; i++)
        buffer_format(&csv, "%zu,0,red\n", i % 7);
    const cJSON *reply = ask(d, 200, "POST", PREDICT "explain=true", buffer_string(&csv));
    size_t row = 0, wrong = 0;
    for (const cJSON *item = at(reply, "explanations.contributions")->child; item; item = item->next, row++)
        wrong += !is_close(item->child->valuedouble, 10 * ((double)(row % 7) - 1), 1e-9);
    ck_assert(row == ROWS && wrong == 0);
}

/* Explaining costs the square of the columns, and training does not, so a wide table keeps this quick. */
TEST(an_explanation_that_is_too_costly_is_refused) {
    enum { COLUMNS = 10000, ROWS = 50 };
    fitd *d = fitd_start(LIST("--workers", "1"));
    BUFFER(csv, test_cx);
    for (size_t j = 0; j < COLUMNS; j++)
        buffer_format(&csv, "x%zu,", j);
    buffer_text(&csv, "y\n");
    for (size_t i = 0; i < (size_t)ROWS * (COLUMNS + 1); i++)
        buffer_format(&csv, "%zu%c", i * i % 97 % 10, (i + 1) % (COLUMNS + 1) ? ',' : '\n');
    upload(d, "name=t", buffer_span(&csv));
    train(d, "{'name':'m','dataset':'t','target':'y','estimator':'BaggingRegressor','split':{'test_size':0},"
             "'params':{'n_estimators':50,'max_samples':2,'estimator':{'estimator':'Ridge'}}}");
    ASSERT_CONTAINS(text_at(ask(d, 413, "POST", PREDICT "explain=3", "{'dataset':'t'}"), "error"),
                    "50 explanations");
    ask(d, 413, "GET", "/v1/models/m/importance?method=shap&max_rows=50", NULL);
}

TEST(mean_contributions_and_partial_dependence) {
    fitd *d = with_model("y", "LinearRegression");
    assert_reply(get(d, "/v1/models/m/importance?method=shap"),
                 "{'on':'train','rows':8,'scale':'value','importances':[{'feature':'a','mean':10,'std':0},"
                 "{'feature':'c','mean':4},{'feature':'b','mean':1}]}");
    assert_reply(get(d, "/v1/models/m/importance?method=shap&features=b"), "{'importances':[{'mean':1}]}");
    assert_reply(get(d, "/v1/models/m/dependence?x=a"), "{'x':[0,2],'average':[5,25]}");
    assert_reply(get(d, "/v1/models/m/dependence?x=c"), "{'x':['red','tan'],'average':[11,19]}");
    ask(d, 422, "GET", "/v1/models/m/dependence?x=y", NULL);
    ask(d, 422, "GET", "/v1/models/m/dependence", NULL);
    /* scikit-learn's grid for these values: mquantiles at 0.05 and 0.95. */
    BUFFER(csv, test_cx);
    buffer_text(&csv, "a,b,c,y\n");
    for (size_t i = 0; i < 101; i++)
        buffer_format(&csv, "%zu,0,red,1\n", i);
    upload(d, "name=long", buffer_span(&csv));
    assert_reply(get(d, "/v1/models/m/dependence?x=a&dataset=long&resolution=3"),
                 "{'x':[4.46,50,95.54],'average':[44.6,500,955.4]}");
}

TEST(a_classifiers_dependence_is_in_probabilities) {
    assert_reply(get(with_model("side", "DecisionTreeClassifier"), "/v1/models/m/dependence?x=a"),
                 "{'scale':'probability','positive':'r','average':[0,1]}");
    assert_reply(get(with_model("third", "DecisionTreeClassifier"), "/v1/models/m/dependence?x=c"),
                 "{'classes':['p','q','s'],'average':[[0.5,0],[0.5,0],[0,1]]}");
}
