/* Bodies as clients send them: compressed, in forms, in other encodings, and sparse. */
#define ZLIB_CONST
#include <zlib.h>

#include "tests/support/serving.h"

enum { GZIP = 31, ZLIB = 15, BARE_DEFLATE = -15 };

static span compressed(span text, int window_bits) {
    z_stream stream = {.next_in = (const Bytef *)text.data, .avail_in = (uInt)text.size};
    ck_assert_int_eq(deflateInit2(&stream, 1, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, text.size);
    char *out = NEW(char, stream.avail_out);
    stream.next_out = (Bytef *)out;
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return (span){out, stream.total_out};
}

static const cJSON *post(fitd *d, long code, const char *path, span body, const char *header) {
    response r = send_request(d, "POST", path, body, LIST(header));
    ck_assert_msg(r.code == code, "%s gave %ld: %s", path, r.code, r.body.data);
    return parse(r.body.data);
}

TEST(compressed_bodies_are_read_and_bounded) {
    fitd *d = fitd_start(LIST("--max-upload", "1M"));
    span csv = span_of("x,y\n1,2\n2,4\n"), gzip = compressed(csv, GZIP);
    post(d, 201, "/v1/datasets?name=t", gzip, NULL);
    post(d, 201, "/v1/datasets?name=t", compressed(csv, ZLIB), "Content-Encoding: deflate");
    post(d, 201, "/v1/datasets?name=t", compressed(csv, BARE_DEFLATE), "Content-Encoding: deflate");
    ASSERT_JSON(at(get(d, "/v1/datasets/t/rows"), "rows"), "[[1,2],[2,4]]");
    const char *request = quoted(
        "{'name':'m','dataset':'t','target':'y','estimator':'LinearRegression','split':{'test_size':0}}");
    post(d, 200, "/v1/models?wait=60", compressed(span_of(request), GZIP), "Content-Encoding: gzip");
    ASSERT_CLOSE(number_at(post(d, 200, "/v1/models/m/predict", gzip, NULL), "predictions.1"), 4, 1e-12);

    post(d, 400, "/v1/datasets", (span){gzip.data, gzip.size - 3}, NULL);
    post(d, 415, "/v1/datasets", csv, "Content-Encoding: br");
    span bomb = compressed((span){NEW(char, 5 * MIB), 5 * MIB}, GZIP);
    post(d, 413, "/v1/datasets", bomb, NULL);
    post(d, 413, "/v1/models", bomb, "Content-Encoding: gzip");
}

static span joined(span a, span b) {
    char *both = copy_bytes(NEW(char, a.size + b.size), a.data, a.size);
    copy_bytes(both + a.size, b.data, b.size);
    return (span){both, a.size + b.size};
}

TEST(a_long_compressed_body_keeps_its_order) {
    enum { ROWS = 200000 };
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x\n");
    for (size_t i = 0; i < ROWS; i++)
        buffer_format(&csv, "%zu\n", i);
    span text = buffer_span(&csv), head = {text.data, 700001};
    fitd *d = fitd_start(NULL);
    post(d, 201, "/v1/datasets?name=t",
         joined(compressed(head, GZIP), compressed(span_from(text, head.size), GZIP)), NULL);
    ck_assert(span_equal(
        send_request(d, "GET", "/v1/datasets/t/rows", (span){0}, LIST("Accept: text/csv")).body, text));
}

TEST(large_tables_that_nobody_has_used_do_not_pile_up_in_memory) {
    enum { ROWS = 2200000, TABLE_BYTES = ROWS * sizeof(double) };
    BUFFER(csv, test_cx);
    buffer_text(&csv, "x\n");
    for (size_t i = 0; i < ROWS; i++)
        buffer_text(&csv, i % 2 ? "10001\n" : "20002\n");
    fitd *d = fitd_start(NULL);
    upload(d, "name=used", buffer_span(&csv));
    get(d, "/v1/datasets/used/rows");
    upload(d, "name=unused", buffer_span(&csv));
    upload(d, "name=last", buffer_span(&csv));
    ASSERT_CLOSE(series_value(d, "fitd_memory_used_bytes") / TABLE_BYTES, 2, 0.2);
    ASSERT_JSON(at(get(d, format("/v1/datasets/unused/rows?offset=%d", ROWS - 2)), "rows"),
                "[[20002],[10001]]");
}

TEST(a_compressed_body_must_be_whole_and_alone) {
    fitd *d = fitd_start(NULL);
    const char *coding = "Content-Encoding: deflate";
    span csv = span_of("x,y\n1,2\n"), gzip = compressed(csv, GZIP);
    post(d, 201, "/v1/datasets?name=t", joined(gzip, compressed(span_of("3,4\n"), GZIP)), NULL);
    ASSERT_JSON(at(get(d, "/v1/datasets/t/rows"), "rows"), "[[1,2],[3,4]]");
    static const int wrappers[] = {GZIP, ZLIB, BARE_DEFLATE};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        span whole = compressed(csv, wrappers[i]);
        post(d, 201, "/v1/datasets", joined(whole, (span){"\0\0", 2}), coding);
        post(d, 400, "/v1/datasets", joined(whole, span_of("x")), coding);
        for (size_t size = 1; size < whole.size; size++)
            post(d, 400, "/v1/datasets", (span){whole.data, size}, coding);
    }
    ((char *)gzip.data)[gzip.size - 5] ^= 1;
    ck_assert(strstr(json_string(post(d, 400, "/v1/datasets", gzip, NULL)), "checksum"));
}

TEST(a_form_gives_up_its_one_file) {
    fitd *d = fitd_start(NULL);
    const char *type = "Content-Type: multipart/form-data; boundary=\"B\"; charset=utf-8";
    const char *field = "--B\r\nContent-Disposition: form-data; name=note\r\n\r\nhello\r\n";
    const char *file = "--B\r\nContent-Disposition: form-data; name=file; filename=a.csv\r\n"
                       "Content-Type: text/csv; charset=latin1\r\n\r\na,b\r\n\xe9,1\r\n";
    const cJSON *made =
        post(d, 201, "/v1/datasets?name=t", span_of(format("%s%s--B--\r\n", field, file)), type);
    ASSERT_CONTAINS(warning_of(made, "ignored_field"), "note");
    ASSERT_JSON(at(get(d, "/v1/datasets/t/rows"), "rows"), "[['é',1]]");
    post(d, 400, "/v1/datasets", span_of(file), type);
    post(d, 422, "/v1/datasets", span_of(format("%s%s--B--", file, file)), type);
}

TEST(like_strict_samples_and_keep_last) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&types=zip:category", span_of("zip,n\n1,2\n"));
    upload(d, "name=t&like=t&keep_last=1", span_of("N;zip\n0,5;7\n"));
    ASSERT_JSON(at(get(d, "/v1/datasets/t/rows"), "rows"), "[['7',0.5]]");
    ask(d, 404, "GET", "/v1/datasets/t@1", NULL);
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/datasets?like=t", "zip\n1\n"), "error"), "\"n\"");
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/datasets?like=t", "zip,n,more\n1,2,3\n"), "error"),
                    "\"more\"");
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/datasets?strict=true", "1,2\n3,4\n"), "error"),
                    "no header");
    ck_assert_uint_eq(number_at(ask(d, 201, "POST", "/v1/datasets?sample=iris", NULL), "rows"), 150);
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/datasets?sample=irises", NULL), "error"), "\"wave\"");
}

TEST(a_stored_model_still_reads_its_training_file) {
    fitd *d = fitd_start(NULL);
    const char *file = "Export\n\n\xe9;0,5;1\n\xe9;1,5;3\n\xe9;-9;0\n\xe9;2,5;5\n\xe9;3,5;7\n";
    upload(d, "name=t&encoding=latin1&na=-9&columns=id,x,y", span_of(file));
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    train(d, "{'name':'m','dataset':'t','target':'y','features':['x'],'estimator':'Ridge','split':{'test_"
             "size':0}}");
    fitd_stop(d);
    ck_assert(fitd_launch(d));
    const cJSON *all = post(d, 200, "/v1/models/m/predict?keep=id", span_of(file), NULL);
    ck_assert_uint_eq(count_at(all, "predictions"), 5);
    ck_assert_str_eq(text_at(all, "kept.id.0"), "é");
    ASSERT_CONTAINS(warning_of(all, "imputed_value"), "row 3");
    const cJSON *one = post(d, 200, "/v1/models/m/predict", span_of("a;1,500;"), NULL);
    ASSERT_CLOSE(number_at(one, "predictions.0"), number_at(all, "predictions.1"), 1e-12);
}

TEST(an_estimator_that_needs_dense_columns_is_refused_before_it_is_queued) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&format=libsvm", span_of("1 1:1\n2 2:1\n4 3:1\n7 1:1 2:1 3:1\n"));
    const char *request = "{'dataset':'t','target':'label','estimator':'HistGradientBoostingRegressor'}";
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/models", request), "error"), "sparse");
}

TEST(a_sparse_model_takes_every_kind_of_row) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&format=libsvm", span_of("1 1:1\n2 2:1\n4 3:1\n7 1:1 2:1 3:1\n0\n"));
    upload(d, "name=wider&format=libsvm", span_of("0 2:2 9:1\n"));
    train(d, "{'name':'m','dataset':'t','target':'label','estimator':'Ridge','params':{'alpha':1e-9},'split':"
             "{'test_size':0}}");
    const char *bodies[] = {"0 2:2\n",   "2:2",     "{'dataset':'wider'}",   "{'rows':[{'2':2,'9':1}]}",
                            "[[0,2,0]]", "['2:2']", "[{'features':{'2':2}}]"};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        ASSERT_CLOSE(number_at(ask(d, 200, "POST", "/v1/models/m/predict", bodies[i]), "predictions.0"), 4,
                     1e-4);
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/models/m/predict", "1 0:1"), "error"), "start at 1");
    ASSERT_CONTAINS(text_at(ask(d, 422, "POST", "/v1/models/m/predict", "[[1,2]]"), "error"), "takes 3");
}

TEST(sparse_features_are_named_as_the_file_numbers_them) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=t&format=libsvm", span_of("0 1:1\n0 1:1\n5 1:1 2:1\n5 1:1 2:1\n"));
    const cJSON *model = train(d, "{'name':'m','dataset':'t','target':'label','estimator':'"
                                  "DecisionTreeRegressor','split':{'test_size':0}}");
    ASSERT_JSON(at(model, "fitted.feature_names"), "['features_1','features_2']");
    ASSERT_CONTAINS(json_string(get(d, "/v1/models/m/tree")), "features_2");
}
