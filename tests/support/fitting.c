#include "tests/support/fitting.h"

#include "core/io/read.h"
#include "core/jobs/job_kinds.h"

const table *table_from_csv(const char *text) {
    table *t = NEW(table, 1);
    MUST(table_read(test_cx, span_of(text), &(read_options){0}, test_memory, t));
    return t;
}

const table *sample_table(const char *name) {
    return table_from_csv(read_file(format("core/data/samples/%s.csv", name)).data);
}

double normal_draw(rng *r) {
    double radius = sqrt(-2 * log(1 - rng_uniform(r)));
    return radius * cos(2 * M_PI * rng_uniform(r));
}

static void write_synthetic_row(buffer *csv, synthetic shape, rng *r) {
    static const char *const colours[] = {"red", "green", "blue", ""};
    size_t label = shape.classes ? rng_below(r, shape.classes) : 0;
    double quantity = 0.3 * normal_draw(r) + (shape.positive ? 2 + (double)shape.columns : 0);
    for (size_t j = 0; j < shape.columns; j++) {
        double value =
            round(2000 * rng_uniform(r)) / 1000 + (shape.classes && j % shape.classes == label ? 2 : 0);
        quantity += (j % 2 ? -1 : 2) * value;
        if (!shape.untidy || rng_below(r, 20))
            buffer_number(csv, value);
        buffer_char(csv, ',');
    }
    if (shape.untidy)
        buffer_format(csv, "%s,", colours[rng_below(r, 2) ? label % 3 : rng_below(r, COUNT_OF(colours))]);
    buffer_number(csv, shape.classes ? (double)label : quantity);
    buffer_char(csv, '\n');
}

const char *synthetic_csv(synthetic shape) {
    BUFFER(csv, test_cx);
    rng r = rng_stream(shape.seed, 0);
    for (size_t j = 0; j < shape.columns; j++)
        buffer_format(&csv, "x%zu,", j);
    buffer_text(&csv, shape.untidy ? "colour,y\n" : "y\n");
    for (size_t i = 0; i < shape.rows; i++)
        write_synthetic_row(&csv, shape, &r);
    return format("%s", buffer_string(&csv));
}

bool needs_positive_target(const estimator *e) {
    return text_equal(e->name, "PoissonRegressor") || text_equal(e->name, "GammaRegressor");
}

const table *synthetic_table(synthetic shape) {
    return table_from_csv(synthetic_csv(shape));
}

status try_fit(ctx *cx, const table *data, const char *request, arena *keep, model **out) {
    /* A fault that a test has armed is for the fit, not for this helper. */
    long armed = atomic_exchange(&cx->budget->refuse_in, 0);
    cJSON *document = parse(quoted("%s", request));
    json_set_text(document, "dataset", "table@1");
    atomic_store(&cx->budget->refuse_in, armed);
    SCRATCH(tmp, cx);
    void *plan;
    job_output output = {0};
    TRY(training_job.prepare(cx, document, (training_data){.data = data}, tmp, &plan));
    TRY(training_job.run(cx, plan, keep, &output));
    *out = output.model;
    return OK;
}

const model *fit(const table *data, const char *request) {
    model *m = NULL;
    ck_assert_msg(try_fit(test_cx, data, request, test_memory, &m) == OK, "%s: %s", request,
                  test_cx->error.message);
    return m;
}

const cJSON *document_of(const model *m) {
    JSON_OWNED *document = cJSON_CreateObject();
    MUST(model_describe(test_cx, m, document));
    return parse(json_string(document));
}

const double *outputs_for(const model *m, const table *data) {
    table bound;
    double *outputs = NEW(double, data->rows * output_width(&m->pipeline.format));
    MUST(inputs_bind(test_cx, &m->pipeline.inputs, data, test_memory, &bound));
    MUST(pipeline_predict(test_cx, &m->pipeline, &bound, rows_all(data->rows), outputs));
    return outputs;
}

span stored_form(const model *m) {
    BUFFER(bytes, test_cx);
    MUST(model_save(test_cx, m, &bytes));
    return keep_contents(&bytes);
}

const table *made_table(const char *header, size_t rows, row_writer write) {
    BUFFER(csv, test_cx);
    rng random = {7};
    buffer_format(&csv, "%s\n", header);
    for (size_t row = 0; row < rows; row++)
        write(&csv, &random, row);
    return table_from_csv(buffer_string(&csv));
}
