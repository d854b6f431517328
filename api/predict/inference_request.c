/* Reads an inference request. Unknown keys and parameters pass, since clients add their own. */
#include "api/predict/inference.h"
#include "core/io/json/tensor_json.h"

typedef struct {
    exchange *ex;
    tensor_json json;
    span binary; /* what the inputs so far have left of it */
} request_reader;

static const cJSON *parameter(const cJSON *holder, const char *name) {
    return json_get(json_get(holder, "parameters"), name);
}

static bool read_count(double number, size_t most, size_t *out) {
    bool valid = number_is_whole(number) && number >= 0 && number <= (double)most;
    *out = valid ? (size_t)number : 0;
    return valid;
}

static status read_heading(ctx *cx, const cJSON *input, tensor *out) {
    if (!(out->name = json_text(input, "name")))
        return fail_at(cx, "inputs", "Each input must be an object with a \"name\".");
    while (tensor_type_names[out->type] &&
           !text_equal(tensor_type_names[out->type], json_text(input, "datatype")))
        out->type++;
    if (!tensor_type_names[out->type])
        return fail_at(cx, "inputs",
                       "\"%.80s\" needs a \"datatype\", such as FP64, FP32, INT64, BOOL or BYTES.",
                       out->name);
    const cJSON *shape = json_get(input, "shape");
    out->rank = cJSON_IsArray(shape) ? (size_t)cJSON_GetArraySize(shape) : 0;
    out->width = 1;
    if (out->rank < 1 || out->rank > 2 ||
        !read_count(cJSON_GetNumberValue(shape->child), MAX_ROWS, &out->rows) ||
        (out->rank == 2 && !read_count(cJSON_GetNumberValue(shape->child->next), UINT32_MAX, &out->width)))
        return fail_at(cx, "inputs", "\"%.80s\" needs a \"shape\" of [rows] or [rows, columns].", out->name);
    return OK;
}

static status read_input(request_reader *r, const cJSON *input, tensor *out) {
    ctx *cx = &r->ex->cx;
    TRY(read_heading(cx, input, out));
    const cJSON *binary_size = parameter(input, "binary_data_size");
    if (!binary_size)
        return tensor_json_fill(cx, &r->json, json_get(input, "data"), &r->ex->memory, out);
    span bytes = {r->binary.data};
    if (!read_count(cJSON_GetNumberValue(binary_size), r->binary.size, &bytes.size))
        return fail(cx, E_MALFORMED,
                    "The binary_data_size of \"%.80s\" is not within the %zu bytes that are left. "
                    "Check " HEADER_LENGTH ".",
                    out->name, r->binary.size);
    r->binary = span_from(r->binary, bytes.size);
    return tensor_unpack(cx, bytes, &r->ex->memory, out);
}

static status read_inputs(request_reader *r, inference_request *out) {
    ctx *cx = &r->ex->cx;
    const cJSON *inputs = json_get(r->json.document, "inputs"), *input;
    if (!cJSON_IsArray(inputs) || !inputs->child)
        return fail_at(cx, "inputs", "Send {\"inputs\": [{\"name\", \"datatype\", \"shape\", \"data\"}]}.");
    tensor *tensors = TRY_NEW(cx, &r->ex->memory, tensor, (size_t)cJSON_GetArraySize(inputs));
    out->inputs = tensors;
    cJSON_ArrayForEach(input, inputs)
        TRY(read_input(r, input, &tensors[out->input_count++]));
    if (r->binary.size)
        return fail(cx, E_MALFORMED, "%zu bytes follow the last binary input. Check each binary_data_size.",
                    r->binary.size);
    return OK;
}

static bool is_offered(const output_format *format, const prediction_options *options, output_kind kind) {
    if (kind >= OUTPUT_BASE)
        return options->explain.form == FORM_FLAG && options->explain.number;
    return output_name(format, kind) && (kind <= OUTPUT_SCORES || param_is_set(options->interval));
}

static status add_output(ctx *cx, const output_format *format, const char *name, bool binary,
                         inference_request *out) {
    output_kind kind = 0;
    while (kind < OUTPUT_KINDS &&
           !(is_offered(format, &out->options, kind) && text_equal(name, output_name(format, kind))))
        kind++;
    if (kind == OUTPUT_KINDS)
        return fail_at(cx, "outputs", "This model has no output \"%.80s\". Ask for predict or %s.",
                       name ? name : "",
                       output_is_class(format) ? output_name(format, OUTPUT_SCORES)
                                               : "set the parameter interval for lower and upper");
    for (size_t i = 0; i < out->output_count; i++)
        if (out->outputs[i].kind == kind)
            return fail_at(cx, "outputs", "\"%s\" is asked for twice; keep one.", name);
    out->outputs[out->output_count].kind = kind;
    out->outputs[out->output_count++].binary = binary;
    return OK;
}

static status read_outputs(ctx *cx, const cJSON *document, const output_format *format,
                           inference_request *out) {
    bool all_binary = cJSON_IsTrue(parameter(document, "binary_data_output"));
    const cJSON *output;
    cJSON_ArrayForEach(output, json_get(document, "outputs")) {
        if (cJSON_GetNumberValue(parameter(output, "classification")) > 0 ||
            parameter(output, "shared_memory_region"))
            return fail_at(cx, "outputs",
                           "Classification and shared memory outputs are not offered. Ask for plain ones.");
        const cJSON *binary = parameter(output, "binary_data");
        TRY(add_output(cx, format, json_text(output, "name"), binary ? cJSON_IsTrue(binary) : all_binary,
                       out));
    }
    bool chosen = out->output_count > 0;
    for (output_kind kind = 0; !chosen && kind < OUTPUT_KINDS; kind++)
        if (is_offered(format, &out->options, kind) && (kind < OUTPUT_BASE || all_binary))
            TRY(add_output(cx, format, output_name(format, kind), all_binary, out));
    return OK;
}

status inference_text(exchange *ex, span *out) {
    const char *declared = ex->header(ex, HEADER_LENGTH);
    *out = ex->body;
    double length;
    if (declared &&
        !(number_read(span_of(declared), &length) && read_count(length, ex->body.size, &out->size)))
        return fail(&ex->cx, E_MALFORMED,
                    HEADER_LENGTH " must be the size of the JSON that starts the body.");
    return OK;
}

status inference_read(exchange *ex, const output_format *format, inference_request *out) {
    *out = (inference_request){0};
    span text;
    TRY(inference_text(ex, &text));
    request_reader r = {.ex = ex, .binary = span_from(ex->body, text.size)};
    TRY(tensor_json_parse(&ex->cx, text, &ex->memory, &r.json));
    out->id = json_text(r.json.document, "id");
    TRY(prediction_options_parse(&ex->cx, json_get(r.json.document, "parameters"), &ex->memory,
                                 &out->options));
    TRY(read_outputs(&ex->cx, r.json.document, format, out));
    return read_inputs(&r, out);
}
