/* The routes of the Open Inference Protocol. */
#include "api/predict/inference.h"

#include "api/predict/explanations.h"
#include "api/version.h"

static status inference_server(exchange *ex) {
    buffer_format(&ex->reply,
                  "{\"name\":\"fitd\",\"version\":\"%s\",\"extensions\":[\"binary_tensor_data\"]}",
                  fitd_version);
    return OK;
}

const endpoint inference_server_endpoint = {.summary =
                                                "Open Inference Protocol: the server's name and extensions.",
                                            .handle = inference_server,
                                            .is_quick = always_quick};

static status inference_live(exchange *ex) {
    buffer_text(&ex->reply, "{\"live\":true}");
    return OK;
}

const endpoint inference_live_endpoint = {.summary = "Open Inference Protocol: whether the process is alive.",
                                          .handle = inference_live,
                                          .is_quick = always_quick};

static status inference_ready(exchange *ex) {
    TRY(readiness_endpoint.handle(ex));
    ex->reply.size = 0;
    buffer_text(&ex->reply, "{\"ready\":true}");
    return OK;
}

const endpoint inference_ready_endpoint = {.summary =
                                               "Open Inference Protocol: whether it should be sent requests.",
                                           .handle = inference_ready,
                                           .is_quick = always_quick};

/* The path's name and version, as a reference. */
static status named_model(exchange *ex, const char **ref) {
    *ref = ex->arguments[0];
    return strstr(ex->route->path, "{version}")
               ? arena_format(&ex->cx, &ex->memory, ref, "%s@%s", ex->arguments[0], ex->arguments[1])
               : OK;
}

static status open_named_model(exchange *ex, const entry **out) {
    if (!ex->subject)
        TRY(named_model(ex, &ex->arguments[0]));
    return open_model(ex, out);
}

/* The thread is chosen before the body is parsed, and an explanation costs far more than a prediction. */
static bool mentions_explaining(span text) {
    return memmem(text.data, text.size, "\"explain\"", strlen("\"explain\""));
}

static bool is_quick(exchange *ex) {
    const char *ref;
    span text;
    if (named_model(ex, &ref) != OK || inference_text(ex, &text) != OK)
        return false;
    bool explains = text.size <= QUICK_TEXT && mentions_explaining(text);
    return (explains ? explanation_is_quick : prediction_is_quick)(ex, ref, text.size);
}

static void describe_inputs(buffer *out, const table *schema) {
    size_t numbers = 0, width = 0;
    for (const column *c = schema->columns; c < schema->columns + schema->count; c++) {
        numbers += c->type == COLUMN_NUMBER || c->type == COLUMN_SPARSE;
        width += tensor_span_of(c);
    }
    if (numbers == schema->count) {
        buffer_format(out, "{\"name\":\"input\",\"datatype\":\"FP64\",\"shape\":[-1,%zu]}", width);
        return;
    }
    for (const column *c = schema->columns; c < schema->columns + schema->count; c++) {
        buffer_text(out, c == schema->columns ? "{\"name\":" : ",{\"name\":");
        json_write_text(out, span_of(c->name));
        buffer_format(out, ",\"datatype\":\"%s\",\"shape\":[-1,%zu]}",
                      c->type == COLUMN_CATEGORY || c->type == COLUMN_DATE ? "BYTES" : "FP64",
                      tensor_span_of(c));
    }
}

static status inference_model(exchange *ex) {
    const entry *loaded;
    version_info *versions;
    size_t count;
    TRY(open_named_model(ex, &loaded));
    TRY(versions_list(&ex->cx, &exchange_engine(ex)->models.versions, loaded->info.name, &ex->memory,
                      &versions, &count));
    const pipeline *p = &((const model *)loaded->value)->pipeline;
    buffer *out = &ex->reply;
    buffer_format(out, "{\"name\":\"%s\",\"platform\":\"fitd\",\"versions\":[", loaded->info.name);
    for (size_t i = count; i-- > 0;)
        buffer_format(out, "\"%ld\"%s", versions[i].version, i ? "," : "");
    buffer_text(out, "],\"inputs\":[");
    describe_inputs(out, &p->inputs.schema);
    buffer_text(out, "],\"outputs\":");
    outputs_describe(out, &p->format);
    JSON_OWNED *classes = labels_to_json(&p->format.classes);
    buffer_text(out, ",\"classes\":");
    json_write(out, output_is_class(&p->format) ? classes : NULL);
    buffer_char(out, '}');
    return OK;
}

const endpoint inference_model_endpoint = {
    .summary = "Open Inference Protocol: a model's inputs and outputs.", .handle = inference_model};
const endpoint inference_version_endpoint = {
    .summary = "Open Inference Protocol: a version's inputs and outputs.", .handle = inference_model};

static status model_ready(exchange *ex) {
    const entry *loaded;
    TRY(open_named_model(ex, &loaded));
    buffer_format(&ex->reply, "{\"name\":\"%s\",\"ready\":true}", loaded->info.name);
    return OK;
}

const endpoint inference_model_ready_endpoint = {.summary =
                                                     "Open Inference Protocol: whether a model can be used.",
                                                 .handle = model_ready,
                                                 .is_quick = is_quick};
const endpoint inference_version_ready_endpoint = {
    .summary = "Open Inference Protocol: whether a version can be used.",
    .handle = model_ready,
    .is_quick = is_quick};

static status check_explain_spelling(exchange *ex) {
    span text;
    TRY(inference_text(ex, &text));
    return mentions_explaining(text) ? OK
                                     : fail_at(&ex->cx, "parameters.explain",
                                               "Spell this parameter \"explain\", in plain lower case.");
}

static status infer(exchange *ex) {
    const entry *loaded;
    prediction *p;
    inference_request request;
    TRY(open_named_model(ex, &loaded));
    TRY(inference_read(ex, &((const model *)loaded->value)->pipeline.format, &request));
    if (explanations_wanted(request.options))
        TRY(check_explain_spelling(ex));
    TRY(prediction_start(ex, loaded, request.options, &p));
    TRY(tensors_read(&ex->cx, request.inputs, request.input_count, &p->pipeline->inputs.schema, &ex->memory,
                     &p->given, p->options.nulls_bad_rows ? &p->faults : NULL));
    TRY(prediction_run(ex, p));
    TRY(inference_reply(ex, &loaded->info, &request, p));
    return prediction_count(ex, loaded, p);
}

const endpoint infer_endpoint = {.summary = "Open Inference Protocol: predict with the promoted version.",
                                 .handle = infer,
                                 .body = BODY_BULK,
                                 .is_quick = is_quick};
const endpoint infer_version_endpoint = {.summary = "Open Inference Protocol: predict with one version.",
                                         .handle = infer,
                                         .body = BODY_BULK,
                                         .is_quick = is_quick};
