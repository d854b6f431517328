/* Exploring, exporting, splitting and transforming datasets. */
#include "tests/support/client.h"

static span exported(fitd *d, const char *path) {
    response r = send_request(d, "GET", path, (span){0}, LIST("Accept: text/csv"));
    ck_assert_int_eq(r.code, 200);
    return r.body;
}

static const char *rows_of(fitd *d, const char *name) {
    return json_string(get(d, format("/v1/datasets/%s/rows?limit=1000", name)));
}

TEST(an_export_runs_no_formula) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("=head,n\n=1+1,-1\n@SUM(A1),2\n+cmd,3\n-2+3,4\n\" =x\",5\n\"a;=b\",6\n"));
    ck_assert_str_eq(exported(d, "/v1/datasets/t/rows").data,
                     "'=head,n\n'=1+1,-1\n'@SUM(A1),2\n'+cmd,3\n'-2+3,4\n'=x,5\n\"a;=b\",6\n");
    ck_assert_str_eq(exported(d, "/v1/datasets/t/rows?offset=2&limit=1").data, "'=head,n\n'+cmd,3\n");
}

TEST(an_export_uploads_as_the_same_table) {
    static const char *const tables[] = {
        "when,code,note,x\n2024-02-29T12:30:00.250,007,\"two\nlines, \"\"quoted\"\"\",0.1\n"
        ",010,NA,1.2345678901234568e17\n1969-07-20,,a|b;c,\nNA,,,NA\n2001-01-01,9,K\xc3\xb6ln,-5e-324\n",
        "x\n1.125\nNA\n2.250\n",
        "note\na|b\nc|d\n",
    };
    fitd *d = fitd_start(NULL);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const cJSON *first = upload(d, "name=first", span_of(tables[i]));
        const cJSON *again = upload(d, "name=again", exported(d, "/v1/datasets/first/rows"));
        ck_assert_str_eq(json_string(at(again, "columns")), json_string(at(first, "columns")));
        ck_assert_str_eq(rows_of(d, "again"), rows_of(d, "first"));
    }
    upload_sample(d, "breast_cancer");
    ask(d, 201, "POST", "/v1/datasets/breast_cancer/transform",
        "{'name':'wide','steps':[{'step':'PolynomialFeatures','columns':['benign']}]}");
    upload(d, "name=again", exported(d, "/v1/datasets/wide/rows"));
    ck_assert(strcmp(rows_of(d, "again"), rows_of(d, "wide")) == 0);
}

TEST(columns_of_every_type_are_summarised) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("day,same,none,a/b\n2024-01-01,4,,x\n2024-01-03,4,,y\n,4,,y\n"));
    const cJSON *day = get(d, "/v1/datasets/t/columns/DAY?bins=2");
    ck_assert_str_eq(text_at(day, "median"), "2024-01-02");
    ASSERT_JSON(at(day, "histogram"), "{'edges':['2024-01-01','2024-01-02','2024-01-03'],'counts':[1,1]}");
    ASSERT_JSON(at(get(d, "/v1/datasets/t/columns/same?bins=2"), "histogram"),
                "{'edges':[3.5,4,4.5],'counts':[0,3]}");
    ck_assert(number_at(get(d, "/v1/datasets/t/columns/none"), "distinct") == 0);
    ASSERT_JSON(at(get(d, "/v1/datasets/t/columns/a%2Fb"), "value_counts"),
                "[{'value':'y','count':2},{'value':'x','count':1}]");
    ASSERT_CONTAINS(text_at(ask(d, 404, "GET", "/v1/datasets/t/columns/sme", NULL), "error"),
                    "Did you mean \"same\"");
    ASSERT_JSON(get(d, "/v1/datasets/t/correlations?columns=day,same"),
                "{'columns':['day','same'],'matrix':[[1,null],[null,null]]}");
}

TEST(a_wrong_split_or_transform_stores_nothing) {
    static const char *const cases[][3] = {
        {"split", "{'stratify':true}", "stratify"},
        {"split", "{'stratify':'species','group':'species'}", "stratify"},
        {"split", "{'stratify':{'column':'petal_width','bins':[1,2]}}", "stratify.bins"},
        {"split", "{'hash':'$row','test_size':5}", "test_size"},
        {"split", "{'test_size':0}", "test_size"},
        {"split", "{'name':'a b'}", "name"},
        {"transform", "{'filter':[{'column':'species','op':'<','value':'setosa'}]}", "filter[0].op"},
        {"transform", "{'filter':[{'column':'petal_width','op':'>','value':'wide'}]}", "filter[0].value"},
        {"transform", "{'filter':[{'column':'petal_width','op':'in','value':1}]}", "filter[0].value"},
        {"transform", "{'filter':[{'column':'petal_width','op':'>','value':9}]}", "filter[0]"},
        {"transform", "{'steps':[{'step':'Cut'}]}", "steps[0].params.bins"},
    };
    fitd *d = fitd_start(NULL);
    upload_sample(d, "iris");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(
            text_at(ask(d, 422, "POST", format("/v1/datasets/iris/%s", cases[i][0]), cases[i][1]), "field"),
            cases[i][2]);
    ck_assert_uint_eq(count_at(get(d, "/v1/datasets"), "items"), 1);
}

TEST(a_test_dataset_scores_as_the_same_rows_held_out) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "iris");
    ask(d, 201, "POST", "/v1/datasets/iris/split", "{'test_size':0.4,'random_state':2}");
    const char *start = "{'target':'species','estimator':'GaussianNB','steps':[{'step':'PowerTransformer'}],";
    const cJSON *inside =
        train(d, format("%s'dataset':'iris','split':{'test_size':0.4,'random_state':2}}", start));
    const cJSON *beside =
        train(d, format("%s'dataset':'iris-train','split':{'test_dataset':'iris-test'}}", start));
    ck_assert_str_eq(text_at(beside, "split.test_dataset"), "iris-test@1");
    ck_assert(number_at(beside, "split.test_rows") == 60);
    ASSERT_CLOSE(number_at(beside, "metrics.test.log_loss"), number_at(inside, "metrics.test.log_loss"),
                 1e-6);

    ask(d, 201, "POST", "/v1/datasets/iris/transform",
        "{'name':'two','filter':[{'column':'species','op':'!=','value':'setosa'}]}");
    const cJSON *refusal = ask(d, 422, "POST", "/v1/models",
                               format("%s'dataset':'two','split':{'test_dataset':'iris'}}", start));
    ASSERT_CONTAINS(text_at(refusal, "error"), "\"setosa\"");
}

TEST(sources_outlast_a_split_and_a_restart) {
    fitd *d = fitd_start(NULL);
    upload_sample(d, "wave");
    ask(d, 201, "POST", "/v1/datasets/wave/transform",
        "{'name':'banded','steps':[{'step':'Cut','columns':['y'],'params':{'bins':3,'into':'band'}}]}");
    const cJSON *parts = ask(d, 201, "POST", "/v1/datasets/banded/split", "{'stratify':'band'}");
    ASSERT_JSON(at(parts, "train.columns.2.sources"), "['y']");
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    ASSERT_CONTAINS(
        text_at(ask(d, 422, "POST", "/v1/models", "{'dataset':'banded-train','target':'y'}"), "error"),
        "made from the target");
}

TEST(a_sparse_dataset_splits_and_exports) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&format=libsvm", span_of("1 1:0.5 3:2\n0 2:1\n1 3:4\n0 1:1\n"));
    ask(d, 201, "POST", "/v1/datasets/t/split", "{'shuffle':false,'test_size':2}");
    ASSERT_CONTAINS(exported(d, "/v1/datasets/t-train/rows").data, "1:0.5 3:2");
    upload(d, "name=again&like=t&format=csv", exported(d, "/v1/datasets/t-test/rows"));
    ck_assert_str_eq(rows_of(d, "again"), rows_of(d, "t-test"));
}

TEST(a_long_export_has_every_row_in_order) {
    BUFFER(file, test_cx);
    buffer_text(&file, "n,note\n");
    for (int row = 0; row < 50000; row++)
        buffer_format(&file, "%d,x%.*d\n", row, row % 9000 ? 1 : 40000, 0);
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", buffer_span(&file));
    ck_assert(span_equal(exported(d, "/v1/datasets/t/rows"), buffer_span(&file)));
}
