/* The Open Inference Protocol. */
#include "core/io/tensors.h"
#include "tests/support/serving.h"

#define INFER "/v2/models/iris/infer"
#define INPUT(type, shape, data)                                                                             \
    "{'inputs':[{'name':'x','datatype':'" type "','shape':" shape ",'data':" data "}]}"

static const char *v1_probabilities(fitd *d, const char *model, const char *rows) {
    return json_string(
        at(ask(d, 200, "POST", format("/v1/models/%s/predict", model), rows), "probabilities.0"));
}

static response post_binary(fitd *d, const char *path, const char *json, const void *bytes, size_t size) {
    size_t length = strlen(json);
    char *body = copy_bytes(NEW(char, length + size), quoted("%s", json), length);
    copy_bytes(body + length, bytes, size);
    return send_request(d, "POST", path, (span){body, length + size},
                        LIST(format("Inference-Header-Content-Length: %zu", length)));
}

static const char *binary_input(const char *type, const char *shape, size_t size) {
    return format(
        "{'inputs':[{'name':'x','datatype':'%s','shape':%s,'parameters':{'binary_data_size':%zu}}]}", type,
        shape, size);
}

TEST(json_tensors_predict_as_v1_does) {
    fitd *d = with_iris(fitd_start(NULL));
    train(d, IRIS_TRAINING);
    const char *expected = v1_probabilities(d, "iris", "[[5.1,null,1.4,0.2]]");
    for (const char *const *request = LIST(INPUT("FP64", "[1,4]", "[5.1,NaN,1.4,0.2]"),
                                           INPUT("FP32", "[1,4]", "[ [5.1, null, 1.4, 0.2] ]"),
                                           INPUT("BYTES", "[4]", "['5.1','','1\\u002e4','0.2']"));
         *request; request++) {
        const cJSON *reply = ask(d, 200, "POST", INFER, *request);
        ASSERT_JSON(at(reply, "outputs.0"),
                    "{'name':'predict','datatype':'BYTES','shape':[1],'data':['setosa']}");
        ck_assert_str_eq(json_string(at(reply, "outputs.1.data")), expected);
        ASSERT_CONTAINS(text_at(reply, "parameters.warnings"), "sepal_width");
        ck_assert_str_eq(text_at(reply, "model_version"), "1");
    }
    const cJSON *none = ask(d, 200, "POST", "/v2/models/iris/versions/2/infer", INPUT("FP64", "[0,4]", "[]"));
    ck_assert_str_eq(text_at(none, "model_version"), "2");
    ASSERT_JSON(at(none, "outputs.1.shape"), "[0,3]");
    ASSERT_JSON(at(get(d, "/v2/models/iris"), "versions"), "['1','2']");
    ASSERT_JSON(at(get(d, "/v2/models/iris/versions/2"), "inputs.0.shape"), "[-1,4]");
    for (const char *const *path =
             LIST("", "/health/live", "/health/ready", "/models/iris/ready", "/models/iris/versions/1/ready");
         *path; path++)
        get(d, format("/v2%s", *path));
    ask(d, 404, "GET", "/v2/models/iris/versions/3/ready", NULL);
}

TEST(every_binary_datatype_reads_the_same) {
    fitd *d = with_iris(fitd_start(NULL));
#define CASE(name, type, row, ...)                                                                           \
    { name, (const type[]){__VA_ARGS__}, 4 * sizeof(type), row }
    const struct {
        const char *type;
        const void *bytes;
        size_t size;
        const char *row;
    } cases[] = {
        CASE("BOOL", uint8_t, "1,0,1,1", 1, 0, 2, 1),
        CASE("UINT8", uint8_t, "200,99,3,1", 200, 99, 3, 1),
        CASE("UINT16", uint16_t, "6,3,4,1", 6, 3, 4, 1),
        CASE("UINT32", uint32_t, "6,3,4,1", 6, 3, 4, 1),
        CASE("UINT64", uint64_t, "6,3,4,1", 6, 3, 4, 1),
        CASE("INT8", int8_t, "6,3,4,-1", 6, 3, 4, -1),
        CASE("INT16", int16_t, "6,3,4,-1", 6, 3, 4, -1),
        CASE("INT32", int32_t, "6,3,4,-1", 6, 3, 4, -1),
        CASE("INT64", int64_t, "6,3,4,-1", 6, 3, 4, -1),
        CASE("FP16", uint16_t, "5.5,null,-1,5.9604644775390625e-8", 0x4580, 0x7e00, 0xbc00, 1),
        CASE("BF16", uint16_t, "5.5,3,-1,0", 0x40b0, 0x4040, 0xbf80, 0),
        CASE("FP32", float, "5.5,3,null,0.25", 5.5F, 3, NAN, 0.25F),
        CASE("FP64", double, "5.1,3.5,1.4,0.2", 5.1, 3.5, 1.4, 0.2),
    };
    ck_assert_uint_eq(COUNT_OF(cases), TENSOR_BYTES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        response r = post_binary(d, INFER, binary_input(cases[i].type, "[1,4]", cases[i].size),
                                 cases[i].bytes, cases[i].size);
        ck_assert_str_eq(json_string(at(parse(r.body.data), "outputs.1.data")),
                         v1_probabilities(d, "iris", format("[[%s]]", cases[i].row)));
    }
}

TEST(columns_come_by_name_and_outputs_go_as_binary) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t", span_of("city,size,y\nOslo,1,7\nRome,2,9\nOslo,3,7\nRome,4,9\n"));
    train(d,
          "{'name':'m','dataset':'t','target':'y','estimator':'LogisticRegression','split':{'test_size':0}}");
    ASSERT_JSON(at(get(d, "/v2/models/m"), "inputs.0"), "{'name':'city','datatype':'BYTES','shape':[-1,1]}");
    response r =
        post_binary(d, "/v2/models/m/infer",
                    "{'id':'r1','parameters':{'binary_data_output':true},'inputs':["
                    "{'name':'size','datatype':'INT32','shape':[2,1],'data':[4,1]},"
                    "{'name':'City','datatype':'BYTES','shape':[2],'parameters':{'binary_data_size':16}}]}",
                    "\4\0\0\0Rome\4\0\0\0Oslo", 16);
    size_t length = (size_t)parse(header_of(r, "Inference-Header-Content-Length"))->valuedouble;
    const cJSON *head = parse(format("%.*s", (int)length, r.body.data));
    ck_assert_str_eq(text_at(head, "id"), "r1");
    ASSERT_JSON(at(head, "outputs.0"),
                "{'name':'predict','datatype':'INT64','shape':[2],'parameters':{'binary_data_size':16}}");
    struct {
        int64_t classes[2];
        double probabilities[4];
    } packed;
    ck_assert_uint_eq(r.body.size, length + sizeof packed);
    memcpy(&packed, r.body.data + length, sizeof packed);
    ck_assert(packed.classes[0] == 9 && packed.classes[1] == 7);
    ASSERT_CLOSE(packed.probabilities[3], number_at(parse(v1_probabilities(d, "m", "[['Oslo',1]]")), "1"),
                 1e-15);
}

static void must_agree(fitd *d, const char *dataset, const char *rows, const char *tensors) {
    train(d,
          format("{'name':'%s','dataset':'%s','target':'label','estimator':'Ridge','split':{'test_size':0}}",
                 dataset, dataset));
    ck_assert_str_eq(
        json_string(
            at(ask(d, 200, "POST", format("/v2/models/%s/infer", dataset), tensors), "outputs.0.data")),
        json_string(at(ask(d, 200, "POST", format("/v1/models/%s/predict", dataset), rows), "predictions")));
}

TEST(dates_and_sparse_rows_come_as_tensors_too) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=dates", span_of("day,label\n2024-01-01,1.5\n2024-01-03,2.5\n2024-01-09,7.5\n"));
    must_agree(d, "dates", "[['2024-01-05'],[null]]", INPUT("BYTES", "[2]", "['2024-01-05','']"));
    must_agree(d, "dates", "[['2024-01-05']]", INPUT("INT64", "[1]", "[1704412800]"));
    ask(d, 422, "POST", "/v2/models/dates/infer", INPUT("BYTES", "[1]", "['01-02-24']"));
    upload(d, "name=sparse&format=libsvm", span_of("1.5 1:1 3:2\n2.5 2:1\n4.5 1:3 2:1\n"));
    must_agree(d, "sparse", "[['1:2 3:1'],['2:5']]", INPUT("FP64", "[2,3]", "[2,0,1,0,5,0]"));
}

TEST(a_bad_inference_request_is_told_what_is_wrong) {
    fitd *d = with_iris(fitd_start(NULL));
    static const char *const cases[][2] = {
        {"{}", "inputs"},
        {INPUT("FP99", "[1,4]", "[1,2,3,4]"), "datatype"},
        {INPUT("FP64", "[1,2,2]", "[1,2,3,4]"), "shape"},
        {INPUT("FP64", "[-1,4]", "[1,2,3,4]"), "shape"},
        {INPUT("FP64", "[1,3]", "[1,2,3]"), "takes 4"},
        {INPUT("FP64", "[1,4]", "[1,2,3,4,5]"), "1 by 4"},
        {INPUT("FP64", "[2,4]", "[[1,2,3],[4,5,6,7,8]]"), "2 by 4"},
        {INPUT("FP64", "[999999999,999999999]", "[1]"), "999999999"},
        {INPUT("FP64", "[1,4]", "0"), "data"},
        {INPUT("FP64", "[1,4]", "[1,2,3,1e999]"), "petal_width"},
        {INPUT("FP64", "[1,4]", "[1,2,3 4]"), "JSON"},
        {"{'inputs':[{'name':'x','data':[1,'", "JSON"},
        {"{'inputs':[{'name':'sepal_length','datatype':'FP64','shape':[4],'data':[1,2,3,4]}]}",
         "sepal_width"},
        {"{'outputs':[{'name':'other'}]}", "predict or predict_proba"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        response r = send_request(d, "POST", INFER, span_of(quoted("%s", cases[i][0])), NULL);
        ck_assert_msg((r.code == 400 || r.code == 422) && strstr(r.body.data, cases[i][1]), "%s: %s",
                      cases[i][0], r.body.data);
    }
    static const char lengths[40] = "\xff\xff\xff\xff";
    ASSERT_CONTAINS(post_binary(d, INFER, binary_input("FP64", "[1,4]", 32), lengths, 31).body.data,
                    "31 bytes");
    ASSERT_CONTAINS(post_binary(d, INFER, binary_input("FP64", "[1,4]", 32), lengths, 33).body.data,
                    "1 bytes follow");
    ASSERT_CONTAINS(post_binary(d, INFER, binary_input("FP32", "[1,4]", 32), lengths, 32).body.data,
                    "1 by 4 FP32");
    ASSERT_CONTAINS(post_binary(d, INFER, binary_input("BYTES", "[1,4]", 32), lengths, 32).body.data,
                    "1 by 4 BYTES");
    ck_assert_int_eq(
        send_request(d, "POST", INFER, span_of("{}"), LIST("Inference-Header-Content-Length: 3")).code, 400);
}
