/* The structure of exported ONNX files. `make test-clients` runs them under ONNX Runtime. */
#include <onnx.pb-c.h>

#include "core/base/text/dictionary.h"
#include "tests/support/client.h"

static void define(dictionary *names, const char *name) {
    uint32_t known = names->count, id;
    MUST(dictionary_add(test_cx, names, test_memory, span_of(name), &id));
    ck_assert_msg(*name && id == known, "\"%s\" is defined twice", name);
}

/* Every tensor is defined once, before its use, and every constant has the size that its shape says. */
static void assert_well_formed(const Onnx__GraphProto *g) {
    dictionary names = {0};
    size_t faults = 0;
    for (size_t i = 0; i < g->n_input; i++)
        define(&names, g->input[i]->name);
    for (size_t i = 0; i < g->n_initializer; i++) {
        const Onnx__TensorProto *t = g->initializer[i];
        size_t count = 1;
        for (size_t d = 0; d < t->n_dims; d++)
            count *= (size_t)t->dims[d];
        faults += count != t->n_string_data + t->raw_data.len / sizeof(double);
        define(&names, t->name);
    }
    for (size_t i = 0; i < g->n_node; i++) {
        for (size_t k = 0; k < g->node[i]->n_input; k++)
            faults += dictionary_find(&names, span_of(g->node[i]->input[k])) == NOT_FOUND;
        for (size_t k = 0; k < g->node[i]->n_output; k++)
            define(&names, g->node[i]->output[k]);
    }
    for (size_t i = 0; i < g->n_output; i++)
        faults += dictionary_find(&names, span_of(g->output[i]->name)) == NOT_FOUND;
    ck_assert_uint_eq(faults, 0);
}

static void assert_declared(const Onnx__ValueInfoProto *info, const char *name, const char *type) {
    static const char *const types[] = {[7] = "INT64", [8] = "BYTES", [9] = "BOOL", [11] = "FP64"};
    ck_assert_str_eq(info->name, name);
    ck_assert_str_eq(types[info->type->tensor_type->elem_type], type);
}

static void assert_exports(fitd *d, const char *id) {
    response r = send_request(d, "GET", format("/v1/models/%s/export?format=onnx", id), (span){0}, NULL);
    ck_assert_msg(r.code == 200, "%s: %s", id, r.body.data);
    ASSERT_CONTAINS(header_of(r, "Content-Disposition"), ".onnx");
    Onnx__ModelProto *file = onnx__model_proto__unpack(NULL, r.body.size, (const uint8_t *)r.body.data);
    ck_assert_ptr_nonnull(file);
    const Onnx__GraphProto *g = file->graph;
    assert_well_formed(g);
    const cJSON *inputs = at(get(d, format("/v1/models/%s/schema", id)), "inputs");
    const cJSON *outputs = at(get(d, format("/v2/models/%s", id)), "outputs");
    ck_assert_int_eq(g->n_input, cJSON_GetArraySize(inputs));
    ck_assert_int_eq(g->n_output, cJSON_GetArraySize(outputs));
    for (size_t j = 0; j < g->n_input; j++)
        assert_declared(g->input[j], text_at(inputs, format("%zu.name", j)),
                        text_equal(text_at(inputs, format("%zu.type", j)), "category") ? "BYTES" : "FP64");
    for (size_t k = 0; k < g->n_output; k++)
        assert_declared(g->output[k], text_at(outputs, format("%zu.name", k)),
                        text_at(outputs, format("%zu.datatype", k)));
    onnx__model_proto__free_unpacked(file, NULL);
}

static fitd *with_shop(void) {
    fitd *d = fitd_start(NULL);
    upload(d, "name=shop", read_file("tests/fixtures/shop.csv"));
    upload(d, "name=words", read_file("tests/fixtures/words.libsvm"));
    return d;
}

/* The fixtures' requests use every estimator and every step. */
TEST(every_estimator_and_step_exports_as_a_sound_onnx_graph) {
    fitd *d = with_shop();
    size_t count = 0;
    for (span rest = read_file("tests/fixtures/models.jsonl"), line;
         span_split(&rest, '\n', &line) && line.size; count++)
        if (!memmem(line.data, line.size, "\"char", strlen("\"char"))) /* character n-grams are refused */
            assert_exports(d, text_at(train(d, format("%.*s", (int)line.size, line.data)), "name"));
    ck_assert_uint_gt(count, 30);
}

TEST(what_onnx_cannot_express_is_refused_by_name) {
    fitd *d = with_shop();
    train(d, "{'name':'m','dataset':'shop','target':'price','features':['town'],'estimator':'Ridge',"
             "'steps':[{'step':'TfidfVectorizer','columns':['town'],'params':{'analyzer':'char'}}]}");
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/m/export?format=onnx", NULL), "error"),
                    "TfidfVectorizer on \"town\", which has character n-grams");
    upload(d, "name=clash", span_of("predict,_1,y\n1,3,2\n2,1,4\n3,4,5\n4,1,9\n"));
    train(d, "{'name':'clash','dataset':'clash','target':'y','estimator':'Ridge'}");
    ASSERT_CONTAINS(text_at(ask(d, 422, "GET", "/v1/models/clash/export?format=onnx", NULL), "error"),
                    "Rename");
    train(d, "{'name':'odd','dataset':'clash','target':'y','features':['_1'],'estimator':'Ridge'}");
    assert_exports(d, "odd");
}

TEST(a_text_column_with_no_terms_adds_no_vectorizer) {
    fitd *d = with_shop();
    upload(d, "name=notes",
           span_of("x,note,y\n1,red fox,2.5\n2,old hen,4.5\n3,big cat,5.5\n4,wet dog,9.5\n"));
    train(d, "{'name':'m','dataset':'notes','target':'y','estimator':'Ridge',"
             "'steps':[{'step':'TfidfVectorizer','columns':['note'],'params':{'min_df':2}}]}");
    assert_exports(d, "m");
    span file = send_request(d, "GET", "/v1/models/m/export?format=onnx", (span){0}, NULL).body;
    ck_assert_ptr_null(memmem(file.data, file.size, "TfIdfVectorizer", strlen("TfIdfVectorizer")));
}
