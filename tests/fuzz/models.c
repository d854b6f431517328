/* Putting a model to every use. */
#include "tests/fuzz/harness.h"

/* Rows of typical, missing, unseen and extreme values for the model's own inputs, whatever they are. */
static void write_cell(buffer *out, const column *c, size_t row) {
    static const char *const numbers[] = {"1.5", "null", "0", "-3", "7", "1e30"};
    static const char *const dates[] = {"\"2024-03-01\"", "null"};
    static const char *const vectors[] = {"{\"1\":2}", "{}", "{\"2\":1,\"5\":-1,\"11\":3}"};
    if (c->type == COLUMN_CATEGORY && row < c->levels.count)
        json_write_text(out, c->levels.texts[c->levels.count - 1 - row]);
    else
        buffer_text(out, c->type == COLUMN_DATE     ? dates[row % COUNT_OF(dates)]
                         : c->type == COLUMN_SPARSE ? vectors[row % COUNT_OF(vectors)]
                                                    : numbers[row % COUNT_OF(numbers)]);
}

static void predict_rows(const model *m, size_t rows, const char *options) {
    const table *schema = &m->pipeline.inputs.schema;
    BUFFER(body, roomy_cx);
    buffer_text(&body, "{\"rows\":[");
    for (size_t row = 0; row < rows; row++) {
        buffer_text(&body, row ? ",[" : "[");
        for (size_t j = 0; j < schema->count; j++) {
            buffer_text(&body, j ? "," : "");
            write_cell(&body, &schema->columns[j], row);
        }
        buffer_char(&body, ']');
    }
    buffer_text(&body, "]}");
    call_route(m, "/v1/models/m/predict", (message){options_from(span_of(options)), buffer_span(&body)});
}

static void use_model(const model *m) {
    static const char *const views[][2] = {
        {"/v1/models/m/schema", ""},
        {"/v1/models/m/confusion", ""},
        {"/v1/models/m/roc", ""},
        {"/v1/models/m/precision-recall", ""},
        {"/v1/models/m/calibration", ""},
        {"/v1/models/m/threshold", ""},
        {"/v1/models/m/residuals", ""},
        {"/v1/models/m/boundary", "x=size&y=count&resolution=3"},
        {"/v1/models/m/export", "format=onnx"},
        {"/v1/models/m/tree", ""},
        {"/v1/models/m/tree", "format=text&index=1"},
        {"/v1/models/m/tree", "format=dot"},
    };
    JSON_OWNED *document = cJSON_CreateObject();
    if (succeeds(fuzz_cx, model_describe(fuzz_cx, m, document))) {
        BUFFER(text, roomy_cx);
        json_write(&text, document);
        require_json(buffer_span(&text));
    }
    for (size_t i = 0; i < COUNT_OF(views); i++)
        call_route(m, views[i][0], (message){options_from(span_of(views[i][1]))});
    /* One row and a batch take different paths. */
    predict_rows(m, 1, "Accept=text/csv");
    predict_rows(m, 20, "");
}

/* What can be held in memory must come back from the store, and be stored again the same. */
void check_model(const model *m) {
    SCRATCH(tmp, roomy_cx);
    BUFFER(stored, roomy_cx);
    BUFFER(again, roomy_cx);
    model *loaded;
    MUST(model_save(roomy_cx, m, &stored));
    MUST(model_load(roomy_cx, buffer_span(&stored), tmp, &loaded));
    MUST(model_save(roomy_cx, loaded, &again));
    REQUIRE(span_equal(buffer_span(&stored), buffer_span(&again)));
    use_model(loaded);
}
